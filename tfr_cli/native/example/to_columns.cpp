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

inline void add_bytes(Builder& items, Bytes value, const char* readable_end) {
  Out& out = items.values();
  out.advance_to(copy_short(out.room(value.size() + 16), value, readable_end));
  items.end_bytes();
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
      if (items) add_bytes(*items, value, readable_end);
    }
  }
}

// As `add_run`, if the entry plainly has one value. Otherwise it adds nothing.
inline bool add_only_value(Builder& items, const usual::Entry& entry, const char* readable_end) {
  if (entry.kind == kInt64) {
    Bytes rest = entry.run;
    uint64_t value;
    if (rest.size() > 10 || !take_varint(rest, value) || !rest.empty()) return false;
    items.add(value);
  } else if (!entry.is_one_value) {
    return false;
  } else if (entry.kind == kFloat) {
    items.add(quieted(load<uint32_t>(entry.run.data())));
  } else {
    add_bytes(items, entry.only_bytes(), readable_end);
  }
  return true;
}

size_t count_frames(Bytes frames) {
  size_t count = 0;
  for (Bytes payload; take_frame(frames, payload);) ++count;
  return count;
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
    const size_t rows = count_frames(frames);
    for (Bytes payload, entries; take_frame(frames, payload);) {
      if (!usual::entries_of(payload, entries)) throw OddLayout();
      add_usual_entries(entries, end);
      if (out_.length() == 1) reserve(rows - 1, frames.size());
    }
    for (Field& field : fields_) field.whole_lists();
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
    size_t singles = 0;  // The last rows had one value each, and their lists are not yet ended.

    size_t rows() const { return list->length() + singles; }
    Builder& whole_lists() {
      if (singles) list->end_lists_of_one(std::exchange(singles, 0));
      return *list;
    }
  };

  void add_usual_entries(Bytes entries, const char* readable_end) {
    const size_t row = out_.length();
    reader_.begin(readable_end);
    for (size_t position = 0; !entries.empty(); ++position) {
      usual::Entry entry;
      if (!reader_.take(entries, position, names_, entry)) throw OddLayout();
      Field* const field = field_of(entry.name, entry.id);
      if (!field) {
        if (entry.kind && !rules_.ignore_others) throw OddLayout();
        if (!entry.is_one_value) add_run(nullptr, entry.kind, entry.run, readable_end);
      } else if (field->rows() > row || (entry.kind && entry.kind != field->kind)) {
        throw OddLayout();  // If it is there twice, the last counts.
      } else if (!entry.kind) {
        add_kindless(field->whole_lists());
      } else if (add_only_value(*field->items, entry, readable_end)) {
        ++field->singles;
      } else {
        add_run(field->items, entry.kind, entry.run, readable_end);
        field->whole_lists().end_list();
      }
    }
    end_row();
  }

  // For rows like the first. Their values take at most eight times the `size` of their frames.
  void reserve(size_t rows, size_t size) {
    size_t left = 8 * size;
    for (const Field& field : fields_) {
      field.list->reserve(rows);
      const size_t bytes = field.items ? rows * field.items->values().size() : 0;
      if (!bytes || bytes + 4 * rows * field.items->length() > left) continue;
      left -= bytes + 4 * rows * field.items->length();
      field.items->reserve(rows * field.items->length());
      field.items->values().room(bytes + 16);
    }
  }

  Field* find(Bytes name, size_t position) { return field_of(name, names_.find(name, position)); }

  Field* field_of(Bytes name, uint32_t id) {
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
      for (Field& field : fields_) {
        if (field.rows() == out_.length()) field.whole_lists().add_null();
      }
    }
    out_.type.kind == Kind::kMap ? out_.end_list() : out_.end_record();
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
