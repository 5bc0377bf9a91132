// The loops behind model/forms.py. See forms.py.
#include "columns/values.h"
#include "support/name_index.h"
#include "text/json_tally.h"

namespace tfr::columns {
namespace {

// Calls `work(start, stop)` for each run of values, and `null()` for each null between them.
template <class Work, class Null>
void each_run(const Column& column, Work work, Null null) {
  for (size_t start = 0, stop = 0; start < column.length; start = ++stop) {
    while (stop < column.length && !column.is_null(stop)) ++stop;
    work(start, stop);
    if (stop < column.length) null();
  }
}

PyObject* without_nulls(PyObject* args) {
  PyObject* source;
  parse_args(args, "O", &source);
  const Input input(source, Unions::kTaken);
  if (!input.column.validity) return Py_NewRef(source);
  Builder out(input.type);
  without_gil([&] {
    const auto add = [&](size_t start, size_t stop) { out.add_range(input.column, start, stop); };
    each_run(input.column, add, [] {});
  });
  return out.finish().release();
}

PyObject* with_nulls(PyObject* args) {
  PyObject *source, *model;
  parse_args(args, "OO", &source, &model);
  const Input values(source, Unions::kTaken), like(model, Unions::kTaken);
  if (values.column.length == like.column.length) return Py_NewRef(source);
  Builder out(values.type);
  without_gil([&] {
    size_t taken = 0;
    const auto add = [&](size_t start, size_t stop) {
      give_up_unless(stop - start <= values.column.length - taken);
      out.add_range(values.column, taken, taken + stop - start);
      taken += stop - start;
    };
    each_run(like.column, add, [&] { out.add_absent(); });
  });
  return out.finish().release();
}

PyObject* is_text(PyObject* args) {
  PyObject* source;
  parse_args(args, "O", &source);
  const Input input(source);
  const Column& column = input.column;
  give_up_unless(input.type.storage == Storage::kBytes);
  bool found;
  // The first value is enough to tell most columns that are not text.
  without_gil([&] { found = !column.length || (is_utf8(column.bytes(0)) && holds_text(column)); });
  return PyBool_FromLong(found);
}

template <class Key>
void put_extremes(Out& rows, const Column& column, size_t first, Key key) {
  size_t least = first, most = first;
  auto low = key(first), high = low;
  for (size_t i = first; i < column.length; ++i) {
    if (column.is_null(i)) continue;
    const auto value = key(i);
    if (value < low) {
      low = value;
      least = i;
    } else if (high < value) {
      high = value;
      most = i;
    }
  }
  rows.put_fixed<uint64_t>(least);
  rows.put_fixed<uint64_t>(most);
}

void put_telling_rows(Out& rows, const Column& column) {
  size_t first = 0;
  while (first < column.length && column.is_null(first)) ++first;
  if (first == column.length) return;
  rows.put_fixed<uint64_t>(first);
  const Type& type = *column.type;
  if (type.width == sizeof(Int128)) {
    put_extremes(rows, column, first, [&](size_t i) {
      return std::pair(column.at<Int128>(i).high, column.at<Int128>(i).low);
    });
  } else if (type.kind == Kind::kInt || type.kind == Kind::kLong) {
    put_extremes(rows, column, first, [&](size_t i) { return column.integer(i); });
  } else if (type.is_text()) {
    for (size_t i = first; i < column.length; ++i) {
      if (!column.is_null(i) && !text::names_float(column.bytes(i)))
        return rows.put_fixed<uint64_t>(i);
    }
  }
}

PyObject* telling_rows(PyObject* args) {
  PyObject* source;
  parse_args(args, "O", &source);
  const Input input(source);
  Out rows;
  without_gil([&] { put_telling_rows(rows, input.column); });
  return to_bytes(rows.bytes()).release();
}

PyObject* rows_by_value(PyObject* args) {
  PyObject* source;
  parse_args(args, "O", &source);
  const Input input(source);
  give_up_unless(input.type.storage == Storage::kBytes);
  NameIndex values;
  std::deque<Out> rows;
  without_gil([&] {
    for (size_t i = 0; i < input.column.length; ++i) {
      uint32_t id = values.find(input.column.bytes(i));
      if (id == NameIndex::kNone) {
        id = values.add(input.column.bytes(i));
        rows.emplace_back();
      }
      rows[id].put_fixed<uint64_t>(i);
    }
  });
  Ref found(PyDict_New());
  for (uint32_t id = 0; id < rows.size(); ++id)
    check(
        PyDict_SetItem(found.get(), to_bytes(values[id]).get(), to_bytes(rows[id].bytes()).get()));
  return found.release();
}

PyObject* rows_of_items(PyObject* args) {
  PyObject* source;
  parse_args(args, "O", &source);
  const Input input(source, Unions::kTaken);
  const Column& lists = input.column;
  give_up_unless(input.type.storage == Storage::kList);
  Out rows;
  without_gil([&] {
    rows.room(8 * lists.offset(lists.length));
    for (size_t i = 0; i < lists.length; ++i) {
      for (size_t left = lists.offset(i + 1) - lists.offset(i); left; --left)
        rows.put_fixed<uint64_t>(i);
    }
  });
  return to_bytes(rows.bytes()).release();
}

// About how many bytes these values take.
size_t size_of(const Column& column, size_t start, size_t stop) {
  size_t size = (stop - start) * std::max<size_t>(column.type->width, 1);
  if (column.offsets) {
    size *= 4;
    start = column.offset(start);
    stop = column.offset(stop);
    if (column.children.empty()) size += stop - start;
  }
  for (const Column& child : column.children) size += size_of(child, start, stop);
  return size;
}

PyObject* cuts_by_size(PyObject* args) {
  PyObject* source;
  View rows;
  unsigned long long most;
  parse_args(args, "Oy*K", &source, &rows.buffer, &most);
  const Input input(source, Unions::kTaken);
  Out cuts;
  without_gil([&] {
    cuts.put_fixed<uint64_t>(0);
    for (size_t i = 0, size = 0, total = 0; i < rows.count(); ++i) {
      give_up_unless(rows[i] < input.column.length);
      if (!i || rows[i] != rows[i - 1]) size = size_of(input.column, rows[i], rows[i] + 1);
      total += size;
      if (total < most && i + 1 < rows.count()) continue;
      cuts.put_fixed<uint64_t>(i + 1);
      total = 0;
    }
  });
  return to_bytes(cuts.bytes()).release();
}

const FastPath<cuts_by_size> export_cuts_by_size("cuts_by_size");
const FastPath<without_nulls> export_without_nulls("without_nulls");
const FastPath<with_nulls> export_with_nulls("with_nulls");
const FastPath<is_text> export_is_text("is_text");
const FastPath<telling_rows> export_telling_rows("telling_rows");
const FastPath<rows_by_value> export_rows_by_value("rows_by_value");
const FastPath<rows_of_items> export_rows_of_items("rows_of_items");

}  // namespace
}  // namespace tfr::columns
