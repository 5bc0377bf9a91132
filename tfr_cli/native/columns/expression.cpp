// An expression, for all the records of a table at once. See expression.py.
#include "columns/evaluator.h"

namespace tfr::columns::expression {
namespace {

std::string truths_of(const Step& step, const std::deque<Input>& columns, size_t rows) {
  if (step.op == "ask") return std::string(rows, kAsk);
  if (step.op == "one") return Evaluator(columns, rows).one_truth(step.args.at(0));
  std::string truths = truths_of(step.args.at(0), columns, rows);
  if (step.op == "opposite") {
    for (char& truth : truths) truth ^= truth < kUnknown;
  }
  // As on rows, a part counts only for the records that those before it have left open.
  const char neutral = step.op == "both" ? kTrue : kFalse;
  for (size_t i = 1; i < step.args.size(); ++i) {
    const std::string next = truths_of(step.args[i], columns, rows);
    for (size_t row = 0; row < rows; ++row) {
      const bool is_open = truths[row] == neutral || truths[row] == kUnknown;
      truths[row] = is_open && next[row] != neutral ? next[row] : truths[row];
    }
  }
  return truths;
}

void read_columns(PyObject* given, Py_ssize_t rows, std::deque<Input>& columns) {
  for (Py_ssize_t i = 0; i < PyTuple_Size(given); ++i) {
    const Input& input = columns.emplace_back(PyTuple_GetItem(given, i));
    if (input.column.length != static_cast<size_t>(rows))
      throw std::invalid_argument("columns of unequal length");
  }
}

void add_value(Builder& out, Int value) {
  const Kind kind = out.type.kind;
  if (kind == Kind::kBoolean) return out.add_boolean(value);
  give_up_unless(kind == Kind::kLong || (kind == Kind::kInt && value == static_cast<int>(value)));
  out.add_integer(value);
}
void add_value(Builder& out, double value) {
  if (out.type.kind == Kind::kDouble) return out.add(value);
  give_up_unless(out.type.kind == Kind::kFloat);
  give_up_unless(!std::isfinite(value) || std::fabs(value) <= 3.4e38);
  const auto narrow = static_cast<float>(value);
  give_up_unless(!changes_in_float32(value, narrow));
  out.add(narrow);
}
void add_value(Builder& out, Bytes value) {
  const Kind kind = out.type.kind;
  give_up_unless(kind == Kind::kBytes || (kind == Kind::kString && is_utf8(value)));
  out.add_bytes(value);
}

PyObject* compute_column(PyObject* args) {
  PyObject *given_step, *given_columns, *wanted, *given_lists;
  Py_ssize_t rows;
  int is_feature;
  parse_args(args, "OO!nOO!p", &given_step, &PyTuple_Type, &given_columns, &rows, &wanted,
             &PyTuple_Type, &given_lists, &is_feature);
  const Step step(given_step);
  std::deque<Input> columns;
  read_columns(given_columns, rows, columns);
  std::vector<const Column*> lists;
  for (Py_ssize_t i = 0; i < PyTuple_Size(given_lists); ++i) {
    const Input& input = columns.at(PyLong_AsSize_t(PyTuple_GetItem(given_lists, i)));
    if (input.type.kind == Kind::kArray) lists.push_back(&input.column);
  }
  const Type type(wanted);
  Builder out(type);
  without_gil([&] {
    const Series series = Evaluator(columns, rows).values(step);
    const bool is_list = type.kind == Kind::kArray;
    Builder& items = is_list ? out.child() : out;
    give_up_unless(!series.shared ||
                   series.unknown.size() * rows <= std::max<size_t>(kMostRepeated, rows));
    const auto is_missing = [&](size_t row, size_t start, size_t count) {
      const char* unknown = series.unknown.data() + start;
      if (!count || !std::all_of(unknown, unknown + count, [](char one) { return one; }))
        return false;
      const auto has_one = [&](const Column* list) {
        return list->offset(row + 1) - list->offset(row) == 1;
      };
      return is_feature || (count == 1 && std::none_of(lists.begin(), lists.end(), has_one));
    };
    const auto fill = [&](const auto& values) {
      for (size_t row = 0; row < static_cast<size_t>(rows); ++row) {
        const size_t start = series.start(row), count = series.count(row);
        give_up_unless(is_list || count == 1);
        if (is_list && is_missing(row, start, count)) {
          out.add_null();
          continue;
        }
        for (size_t i = start; i < start + count; ++i)
          series.unknown[i] ? items.add_null() : add_value(items, values[i]);
        if (is_list) out.end_list();
      }
    };
    std::visit(fill, series.values);
  });
  return out.finish().release();
}

PyObject* kept_items(PyObject* args) {
  PyObject *given_lists, *given_truths;
  parse_args(args, "O!O", &PyTuple_Type, &given_lists, &given_truths);
  const Input input(given_truths);
  const Column& truths = input.column;
  const bool are_lists = input.type.kind == Kind::kArray;
  const Column& flags = are_lists ? truths.children[0] : truths;
  give_up_unless(flags.type->kind == Kind::kBoolean);
  std::deque<Input> lists;
  read_columns(given_lists, truths.length, lists);
  std::deque<Builder> outs;
  for (const Input& list : lists) {
    give_up_unless(list.type.kind == Kind::kArray);
    outs.emplace_back(list.type);
  }
  without_gil([&] {
    for (size_t row = 0; row < truths.length; ++row) {
      const size_t first = are_lists ? truths.offset(row) : row;
      const size_t given = are_lists ? truths.offset(row + 1) - first : 1;
      size_t common = SIZE_MAX;
      for (size_t at = 0; at < lists.size(); ++at) {
        const Column& list = lists[at].column;
        if (list.is_null(row)) {
          outs[at].add_absent();
          continue;
        }
        const size_t start = list.offset(row), count = list.offset(row + 1) - start;
        give_up_unless(common == SIZE_MAX || common == count);
        common = count;
        give_up_unless(!count || truths.is_null(row) || given == 1 || given == count);
        for (size_t i = 0; i < count && !truths.is_null(row); ++i) {
          const size_t flag = first + (given == 1 ? 0 : i);
          if (!flags.is_null(flag) && flags.boolean(flag))
            outs[at].child().add_range(list.children[0], start + i, start + i + 1);
        }
        outs[at].end_list();
      }
    }
  });
  Ref made(PyList_New(0));
  for (Builder& out : outs) check(PyList_Append(made.get(), out.finish().get()));
  return made.release();
}

PyObject* judge_columns(PyObject* args) {
  PyObject *given_steps, *given_columns;
  Py_ssize_t rows;
  parse_args(args, "O!O!n", &PyTuple_Type, &given_steps, &PyTuple_Type, &given_columns, &rows);
  std::vector<Step> steps;
  for (Py_ssize_t i = 0; i < PyTuple_Size(given_steps); ++i)
    steps.emplace_back(PyTuple_GetItem(given_steps, i));
  std::deque<Input> columns;
  read_columns(given_columns, rows, columns);
  std::vector<std::string> found;
  without_gil([&] {
    for (const Step& step : steps) found.push_back(truths_of(step, columns, rows));
  });
  Ref list(PyList_New(0));
  for (const std::string& truths : found) check(PyList_Append(list.get(), to_bytes(truths).get()));
  return list.release();
}

PyObject* rows_with(PyObject* args) {
  View given_truths, given_wanted;
  Py_ssize_t start, stop;
  parse_args(args, "y*y*nn", &given_truths.buffer, &given_wanted.buffer, &start, &stop);
  const Bytes truths = given_truths.bytes().substr(0, stop).substr(start);
  bool wanted[256] = {};
  for (const uint8_t truth : given_wanted.bytes()) wanted[truth] = true;
  std::vector<uint64_t> rows(truths.size() + 1);
  size_t count = 0;
  for (size_t i = 0; i < truths.size(); ++i) {
    rows[count] = start + i;
    count += wanted[static_cast<uint8_t>(truths[i])];
  }
  return to_bytes(Bytes(reinterpret_cast<const char*>(rows.data()), 8 * count)).release();
}

const Export<rows_with> export_rows_with("rows_with");
const FastPath<compute_column> export_compute_column("compute_column");
const FastPath<kept_items> export_kept_items("kept_items");
const FastPath<judge_columns> export_judge_columns("judge_columns");

}  // namespace
}  // namespace tfr::columns::expression
