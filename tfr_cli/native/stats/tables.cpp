// Feeds a table's columns to the sketches, just as `stats/rows.py` and `Tally` feed its rows.
#include <cmath>
#include <map>
#include <set>

#include "columns/spelling.h"
#include "columns/values.h"
#include "stats/feeder.h"
#include "support/state.h"

namespace tfr::sketch {
namespace {

using columns::give_up_unless;
using Source = columns::Column;
using Stored = columns::Kind;

// As in `stats/kinds.py`.
enum {
  kDouble = 6,
  kBoolean = 7,
  kDecimal = 10,
  kDate = 11,
  kTime = 15,
  kTimestamp = 19,
  kLocalTimestamp = 23
};

struct Cell {
  uint32_t at, row;  // A value's place in its column, and the row that holds it.
};
using Cells = std::vector<Cell>;

// What one name holds in the table.
struct Leaf {
  std::string name;
  uint32_t first_row;
  const Source* source;
  Cells values = {};
  size_t empty_rows = 0, nulls = 0;
  int kind = kBytes;
  size_t doubled = 0;
};

// Returns how many there were.
size_t drop_nulls(const Source& source, Cells& cells) {
  const size_t before = cells.size();
  const auto is_null = [&](Cell cell) { return source.is_null(cell.at); };
  if (source.type->kind == Stored::kNull) cells.clear();
  if (source.validity)
    cells.erase(std::remove_if(cells.begin(), cells.end(), is_null), cells.end());
  return before - cells.size();
}

Cells items_of(const Source& lists, const Cells& cells) {
  Cells items;
  items.reserve(lists.children[0].length);
  for (const Cell cell : cells) {
    for (uint32_t at = lists.offset(cell.at); at < lists.offset(cell.at + 1); ++at)
      items.push_back({at, cell.row});
  }
  return items;
}

// Calls `visit` with the number of cells in each row that has any.
template <class Visit>
void each_length(const Cells& cells, Visit visit) {
  for (size_t start = 0, stop = 0; start < cells.size(); start = stop) {
    while (stop < cells.size() && cells[stop].row == cells[start].row) ++stop;
    visit(stop - start);
  }
}

size_t count_rows(const Cells& cells) {
  size_t rows = 0;
  each_length(cells, [&](size_t) { ++rows; });
  return rows;
}

class Gatherer {
 public:
  Gatherer(size_t room, bool has_gaps) : room_(room), has_gaps_(has_gaps) {}

  void add_members(const std::string& prefix, const Source& objects, const Cells& cells) {
    if (cells.empty()) return;
    if (objects.type->kind == Stored::kRecord) {
      for (size_t i = 0; i < objects.children.size(); ++i)
        add(prefix + objects.type->names[i], objects.children[i], cells);
      return;
    }
    const Source &keys = objects.children[0].children[0], &values = objects.children[0].children[1];
    give_up_unless(values.children.empty());
    std::map<Bytes, Cells> members;
    for (const Cell entry : items_of(objects, cells))
      members[keys.bytes(entry.at)].push_back(entry);
    for (const auto& [key, entries] : members) add(prefix + std::string(key), values, entries);
  }

  std::vector<Leaf> leaves;

 private:
  void add(const std::string& name, const Source& source, Cells cells) {
    if (has_gaps_) drop_nulls(source, cells);
    if (cells.empty()) return;
    give_up_unless(names_.insert(name).second && names_.size() <= room_);
    Leaf leaf{name, cells[0].row, &source};
    drop_nulls(source, cells);
    if (source.type->kind == Stored::kArray) {
      const size_t listed = count_rows(cells);
      while (leaf.source->type->kind == Stored::kArray) {
        cells = items_of(*leaf.source, cells);
        leaf.source = &leaf.source->children[0];
        leaf.nulls += drop_nulls(*leaf.source, cells);
      }
      leaf.empty_rows = listed - count_rows(cells);
    }
    const Stored kind = leaf.source->type->kind;
    give_up_unless(kind != Stored::kInteger);  // Its rows may hold integers or decimals.
    if (kind == Stored::kRecord || kind == Stored::kMap)
      add_members(name + "/", *leaf.source, cells);
    else
      leaf.values = std::move(cells);
    leaves.push_back(std::move(leaf));
  }

  const size_t room_;
  const bool has_gaps_;
  std::set<std::string> names_;
};

class LeafFeeder {
 public:
  LeafFeeder(Leaf& leaf, Column& column, uint64_t first)
      : leaf_(leaf), column_(column), first_(first) {}

  void feed(Feeder& feeder) {
    for (size_t i = 0; i < leaf_.empty_rows; ++i) column_.lengths.add_usual(0);
    each_length(leaf_.values, [&](size_t length) { column_.lengths.add_usual(length); });
    if (leaf_.values.empty()) return;
    const Source& source = *leaf_.source;
    const columns::Type& type = *source.type;
    switch (type.kind) {
      case Stored::kBoolean:
        return numbers(kBoolean, [&](size_t i) { return int64_t{source.boolean(i)}; });
      case Stored::kFloat:
        return numbers(kFloat, [&](size_t i) { return double{source.at<float>(i)}; });
      case Stored::kDouble:
        return numbers(kDouble, [&](size_t i) { return source.at<double>(i); });
      case Stored::kDecimal:
        return numbers(kDecimal, [&](size_t i) { return decimal_as_double(source, i); });
      case Stored::kInt:
      case Stored::kLong:
        numbers(kDouble, [&](size_t i) { return static_cast<double>(source.integer(i)); });
        leaf_.doubled = leaf_.values.size();
        return numbers(kInt64, [&](size_t i) { return source.integer(i); });
      default:
        break;
    }
    if (!type.is_moment()) return texts(feeder);
    if (type.scale == 9) return nanoseconds(feeder);
    const int64_t micros = type.kind == Stored::kDate ? int64_t{86400} * 1000000
                           : type.scale == 3          ? 1000
                                                      : 1;
    const int kind = type.kind == Stored::kDate        ? kDate
                     : type.kind == Stored::kTime      ? kTime
                     : type.kind == Stored::kTimestamp ? kTimestamp
                                                       : kLocalTimestamp;
    numbers(kind, [&](size_t i) { return source.integer(i) * micros; });
  }

 private:
  template <class Read>
  void numbers(int kind, Read read) {
    Values& values = column_.values(leaf_.kind = kind, first_ + leaf_.values[0].row);
    for (const Cell cell : leaf_.values) {
      if constexpr (std::is_same_v<decltype(read(0)), double>)
        values.add(read(cell.at), first_ + cell.row);
      else
        values.add(read(cell.at));
    }
  }

  void texts(Feeder& feeder) {
    const Source& source = *leaf_.source;
    const bool is_text = source.type->is_text();
    Values& values = column_.values(kBytes, first_ + leaf_.values[0].row);
    for (const Cell cell : leaf_.values) {
      const uint64_t record = first_ + cell.row;
      const Bytes value = source.bytes(cell.at);
      feeder.add(column_, values, value, record);
      if (is_text && (value == "NaN" || value == "Infinity" || value == "-Infinity")) {
        column_.values(kDouble, record)
            .add(value == "NaN"        ? double{NAN}
                 : value == "Infinity" ? HUGE_VAL
                                       : -HUGE_VAL,
                 record);
        ++leaf_.doubled;
      }
    }
  }

  // Rows hold these as text.
  void nanoseconds(Feeder& feeder) {
    Values& values = column_.values(kBytes, first_ + leaf_.values[0].row);
    Out text;
    for (const Cell cell : leaf_.values) {
      const size_t start = text.size();
      put_spelled(text, *leaf_.source, cell.at);
      feeder.add(column_, values, text.bytes().substr(start), first_ + cell.row);
      feeder.end_record(Bytes());  // `text` moves as it grows.
    }
  }

  Leaf& leaf_;
  Column& column_;
  const uint64_t first_;
};

PyObject* stats_add_table(PyObject* args) {
  PyObject *capsule, *source, *marks;
  unsigned long long first, most;
  int has_gaps;
  parse_args(args, "OOKKO!p", &capsule, &source, &first, &most, &PyTuple_Type, &marks, &has_gaps);
  Columns& sketches = held<Columns>(capsule);
  const columns::Input table(source);
  const std::vector<std::string>& names = table.type.names;
  give_up_unless(table.type.kind == Stored::kRecord && !table.column.validity &&
                 sketches.all.size() <= most);
  give_up_unless(std::find(names.begin(), names.end(), "feature_lists") == names.end());
  Feeder feeder(marks);
  Gatherer gatherer(most - sketches.all.size(), has_gaps);
  std::vector<Leaf>& leaves = gatherer.leaves;
  without_gil([&] {
    Cells rows(table.column.length);
    for (uint32_t row = 0; row < rows.size(); ++row) rows[row] = {row, row};
    gatherer.add_members("", table.column, rows);
    // The order in which features are met decides the room that each gets.
    std::sort(leaves.begin(), leaves.end(), [](const Leaf& a, const Leaf& b) {
      return std::tie(a.first_row, a.name) < std::tie(b.first_row, b.name);
    });
    for (Leaf& leaf : leaves)
      LeafFeeder(leaf, sketches.column(leaf.name, false), first).feed(feeder);
  });
  Ref counts(PyList_New(0));
  for (const Leaf& leaf : leaves) {
    if (!leaf.nulls && !leaf.doubled) continue;
    append(counts,
           Py_BuildValue("Onin", to_bytes(leaf.name).get(), static_cast<Py_ssize_t>(leaf.nulls),
                         leaf.kind, static_cast<Py_ssize_t>(leaf.doubled)));
  }
  return PyTuple_Pack(2, feeder.finish().get(), counts.get());
}

const columns::FastPath<stats_add_table> export_add_table("stats_add_table");

}  // namespace
}  // namespace tfr::sketch
