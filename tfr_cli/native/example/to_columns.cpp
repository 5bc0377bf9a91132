// Framed Examples and SequenceExamples as columns. See columns.py.
#include "columns/values.h"
#include "example/usual.h"
#include "frames/framing.h"
#include "support/name_index.h"

namespace tfr::columns {
namespace {

// The record is laid out in a way that only the full parser reads.
struct OddLayout : std::exception {};

struct Rules {
  int as_sequence, takes_sequences, ignore_others, takes_kindless;
};

// The kind of feature that a column holds. None if it can hold only nulls.
tfr::Kind feature_kind(const Type& type) {
  if (type.kind != Kind::kArray) return kNoKind;
  switch (type.children[0].kind) {
    case Kind::kLong:
      return kInt64;
    case Kind::kFloat:
      return kFloat;
    case Kind::kString:
    case Kind::kBytes:
      return kBytes;
    default:
      return kNoKind;
  }
}

// Adds a run of values, as `Feature::values` has them, to `items`. With no builder, it only checks.
void add_run(Builder* items, tfr::Kind kind, Bytes run, const char* readable_end) {
  if (kind == kFloat) {
    if (run.size() % 4) throw OddLayout();
    for (size_t at = 0; items && at < run.size(); at += 4)
      items->add(quieted(load<uint32_t>(run.data() + at)));
  } else if (kind == kInt64) {
    uint64_t block[64];
    while (const size_t count = take_varint_block(run, block)) {
      if (items) items->add_numbers(reinterpret_cast<const char*>(block), count);
    }
    for (uint64_t value; !run.empty();) {
      if (!take_listed_varint(run, value)) throw OddLayout();
      if (items) items->add(value);
    }
  } else {
    for (Bytes value; !run.empty();) {
      if (!usual::take_field(run, 0x0a, value)) throw OddLayout();
      if (!items) continue;
      Out& out = items->values();
      out.advance_to(copy_short(out.room(value.size() + 16), value, readable_end));
      items->end_bytes();
    }
  }
}

// What one record has for one column. All zeros if it has nothing.
struct Cell {
  const char* run;
  uint32_t size;
  tfr::Kind kind;
  bool is_one_value, is_present;
};

// Records are parsed into a block of cells, and then each column takes its own. That is far quicker
// than writing to another column's buffers for every value.
constexpr size_t kMostBlockRows = 64, kMostBlockCells = 2048;

// One column's cells in a block.
struct Cells {
  const Cell* first;
  size_t stride, count;

  const Cell& operator[](size_t row) const { return first[row * stride]; }
  Cells after(size_t rows) const { return {first + rows * stride, stride, count - rows}; }
};

// Each of these adds the leading cells that plainly have one value of its kind, and counts them.

size_t add_single_floats(Builder& items, Cells cells) {
  uint32_t values[kMostBlockRows];
  size_t row = 0;
  for (; row < cells.count && cells[row].kind == kFloat && cells[row].size == 4; ++row)
    values[row] = quieted(load<uint32_t>(cells[row].run));
  items.add_numbers(reinterpret_cast<const char*>(values), row);
  return row;
}

size_t add_single_integers(Builder& items, Cells cells) {
  uint64_t values[kMostBlockRows];
  size_t row = 0;
  for (; row < cells.count && cells[row].kind == kInt64; ++row) {
    Bytes rest(cells[row].run, cells[row].size);
    if (!take_varint(rest, values[row]) || !rest.empty()) break;
  }
  items.add_numbers(reinterpret_cast<const char*>(values), row);
  return row;
}

size_t add_single_bytes(Builder& items, Cells cells, const char* readable_end) {
  char values[kMostBlockRows * usual::kShortEntry + 16], *end = values;
  uint32_t offsets[kMostBlockRows + 1];
  size_t row = offsets[0] = 0;
  for (; row < cells.count && cells[row].kind == kBytes && cells[row].is_one_value; ++row) {
    end = copy_short(end, Bytes(cells[row].run + 2, cells[row].size - 2), readable_end);
    offsets[row + 1] = static_cast<uint32_t>(end - values);
  }
  const Column column{&items.type, row, nullptr, reinterpret_cast<char*>(offsets), values, {}};
  items.add_range(column, 0, row);
  return row;
}

// The columns of a record's features, or of its feature lists.
class Part {
 public:
  Part(Builder& out, const Rules& rules) : out_(out), rules_(rules) {
    give_up_unless(out.type.kind == Kind::kRecord || out.type.kind == Kind::kMap);
    for (size_t i = 0; i < out.type.names.size(); ++i) {
      Builder& list = out.child(i);
      const tfr::Kind kind = feature_kind(list.type);
      names_.add(out.type.names[i]);
      fields_.push_back({&list, kind ? &list.child() : nullptr, kind});
    }
  }

  // Records as TensorFlow writes them.
  void add_usual(Bytes frames) {
    const char* const end = frames.data() + frames.size();
    const size_t size = frames.size(), width = fields_.size();
    const size_t block_rows = std::clamp<size_t>(kMostBlockCells / (width + 1), 8, kMostBlockRows);
    std::vector<Cell> block;
    while (true) {
      size_t rows = 0;
      block.clear();
      for (Bytes payload; rows < block_rows && take_frame(frames, payload); ++rows) {
        block.resize(block.size() + width);
        parse_usual(payload, block.data() + rows * width, end);
      }
      if (!rows) return;
      for (size_t i = 0; i < width; ++i) add_cells(fields_[i], {&block[i], width, rows}, end);
      end_rows(rows);
      if (out_.length() == rows && !frames.empty()) reserve(size / (size - frames.size()), size);
    }
  }

  void add_features(const std::vector<Feature>& features) {
    for (size_t i = 0; i < features.size(); ++i) {
      if (const Field* field = find(features[i].name, i))
        add_feature(*field->list, features[i]);
      else
        give_up_unless(rules_.ignore_others || !features[i].kind);
    }
    end_row();
  }

  void add_lists(const ExampleParser& record) {
    for (size_t i = 0; i < record.lists.size(); ++i) {
      const FeatureList& list = record.lists[i];
      const Field* field = find(list.name, i);
      give_up_unless(field && field->list->type.kind == Kind::kArray);
      for (size_t step = 0; step < list.count; ++step) {
        const Feature& feature = record.steps[list.first + step];
        if (feature.kind)
          add_feature(field->list->child(), feature);
        else
          field->list->child().add_null();
      }
      field->list->end_list();
    }
    end_row();
  }

 private:
  struct Field {
    Builder *list, *items;
    tfr::Kind kind;
  };

  void parse_usual(Bytes payload, Cell* cells, const char* readable_end) {
    Bytes entries;
    if (!usual::entries_of(payload, entries)) throw OddLayout();
    const size_t width = fields_.size();
    reader_.begin(readable_end);
    for (size_t position = 0; !entries.empty(); ++position) {
      usual::Entry entry;
      if (!reader_.take(entries, position, names_, entry)) throw OddLayout();
      if (entry.id < width) {
        if (cells[entry.id].is_present)
          throw OddLayout();  // If it is there twice, the last counts.
        const auto size = static_cast<uint32_t>(entry.run.size());
        cells[entry.id] = {entry.run.data(), size, entry.kind, entry.is_one_value, true};
        continue;
      }
      pass_over(entry.name, entry.id);
      if (entry.kind && !rules_.ignore_others) throw OddLayout();
      if (!entry.is_one_value) add_run(nullptr, entry.kind, entry.run, readable_end);
    }
  }

  void add_cells(const Field& field, Cells cells, const char* readable_end) {
    for (size_t row = 0; row < cells.count;) {
      const Cell& cell = cells[row];
      size_t added = 1;
      if (!cell.is_present) {
        field.list->add_null();
      } else if (!cell.kind) {
        add_kindless(*field.list);
      } else if (cell.kind != field.kind) {
        throw OddLayout();
      } else if (const size_t singles = add_singles(field, cells.after(row), readable_end)) {
        field.list->end_lists_of_one(added = singles);
      } else {
        add_run(field.items, cell.kind, Bytes(cell.run, cell.size), readable_end);
        field.list->end_list();
      }
      row += added;
    }
  }

  static size_t add_singles(const Field& field, Cells cells, const char* readable_end) {
    if (field.kind == kFloat) return add_single_floats(*field.items, cells);
    if (field.kind == kInt64) return add_single_integers(*field.items, cells);
    return add_single_bytes(*field.items, cells, readable_end);
  }

  // For so many `times` as much again. That is a guess, so it is held to what `size` bytes can
  // make.
  void reserve(size_t times, size_t size) {
    size_t left = 8 * size;
    for (const Field& field : fields_) {
      if (!field.items) continue;
      const size_t lists = times * field.list->length(), count = times * field.items->length();
      const size_t bytes = times * field.items->values().size();
      const size_t all = bytes + 4 * (lists + count);
      if (!count || all > left) continue;
      left -= all;
      field.list->reserve(lists);
      field.items->reserve(count);
      field.items->values().room(bytes + 16);
    }
  }

  const Field* find(Bytes name, size_t position) {
    const uint32_t id = names_.find(name, position);
    if (id < fields_.size()) {
      ++found_;
      return &fields_[id];
    }
    pass_over(name, id);
    return nullptr;
  }

  void pass_over(Bytes name, uint32_t id) {
    // A map stands for a part that has no features at all.
    give_up_unless(out_.type.kind == Kind::kRecord &&
                   (rules_.ignore_others || rules_.takes_kindless));
    if (id == NameIndex::kNone) {
      give_up_unless(is_utf8(name));
      names_.add(name);
    }
  }

  void add_kindless(Builder& list) {
    if (!rules_.takes_kindless) throw Unusual();
    list.add_null();
  }

  void add_feature(Builder& list, const Feature& feature) {
    if (!feature.kind) return add_kindless(list);
    give_up_unless(feature.kind == feature_kind(list.type));
    if (feature.kind == kBytes)
      feature.each_bytes([&](Bytes value) { list.child().add_bytes(value); });
    else
      add_run(&list.child(), feature.kind, feature.values, nullptr);
    list.end_list();
  }

  void end_row() {
    if (std::exchange(found_, 0) < fields_.size()) {
      for (const Field& field : fields_) {
        if (field.list->length() == out_.length()) field.list->add_null();
      }
    }
    end_rows(1);
  }

  void end_rows(size_t count) {
    if (out_.type.kind == Kind::kRecord) return out_.end_record(count);
    while (count--) out_.end_list();
  }

  Builder& out_;
  const Rules& rules_;
  NameIndex names_;
  usual::EntryReader reader_;
  std::vector<Field> fields_;
  size_t found_ = 0;  // Of the fields, in this row.
};

// Whether the record is a SequenceExample.
bool parse(ExampleParser& parser, Bytes payload, const Rules& rules) {
  const uint32_t flags = parser.parse(payload);
  give_up_unless(!(flags & (kMalformed | kForeign | kUnknownOuter | kUnknownInner)));
  give_up_unless(rules.takes_sequences || !(flags & kSequence));
  return rules.as_sequence || flags & kSequence;
}

void add_usual_examples(Builder& out, Bytes frames, const Rules& rules) {
  Part(out, rules).add_usual(frames);
}

void add_any_examples(Builder& out, Bytes frames, const Rules& rules) {
  Part features(out, rules);
  ExampleParser parser;
  for (Bytes payload; take_frame(frames, payload);) {
    give_up_unless(!parse(parser, payload, rules));
    features.add_features(parser.features);
  }
}

void add_sequences(Builder& out, Bytes frames, const Rules& rules) {
  give_up_unless(out.type.names == std::vector<std::string>{"context", "feature_lists"});
  Part context(out.child(0), rules), lists(out.child(1), rules);
  ExampleParser parser;
  for (Bytes payload; take_frame(frames, payload); out.end_record()) {
    parse(parser, payload, rules) ? lists.add_lists(parser) : out.child(1).add_null();
    context.add_features(parser.features);
  }
}

void check_text(const Column& column) {
  if (column.type->kind == Kind::kString) give_up_unless(holds_text(column));
  for (const Column& child : column.children) check_text(child);
}

PyObject* example_columns(PyObject* args) {
  View frames;
  PyObject* wanted;
  int is_sequence;
  Rules rules;
  parse_args(args, "y*Op(pppp)", &frames.buffer, &wanted, &is_sequence, &rules.as_sequence,
             &rules.takes_sequences, &rules.ignore_others, &rules.takes_kindless);
  const Type type(wanted);
  give_up_unless(type.kind == Kind::kRecord &&
                 (is_sequence ? !rules.ignore_others : !rules.as_sequence));
  auto out = std::make_unique<Builder>(type);
  without_gil([&] {
    try {
      (is_sequence ? add_sequences : add_usual_examples)(*out, frames.bytes(), rules);
    } catch (const OddLayout&) {
      out = std::make_unique<Builder>(type);
      add_any_examples(*out, frames.bytes(), rules);
    }
    check_text(out->view());
  });
  return out->finish().release();
}

const FastPath<example_columns> export_example_columns("example_columns");

}  // namespace
}  // namespace tfr::columns
