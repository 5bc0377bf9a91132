// Adds text and JSON values to a column of a given type, as `model/conform.py` would make them.
#pragma once

#include "text/json_tally.h"

namespace tfr::text {

using columns::Builder;
using columns::Kind;

// For a type that is spelled as a string. Only the spelling that tfr prints is taken, since rows
// keep any other as it stands.
void add_spelled(Builder& out, Bytes text);

// After a value's bytes were put in `out.values()`, from `start` on.
void end_blob(Builder& out, size_t start, bool as_is);

// What the type may do to a value.
struct Latitude {
  bool as_is;          // Nothing that shows when it is printed, such as making 1 a float.
  bool has_defaults;   // A missing field may not be null.
  bool in_cell;        // The value is printed whole, so its keys and their order show.
  bool ignore_others;  // For the outermost record.
};

// Where each object has a few of very many keys, columns would be nearly all nulls, and far larger
// than the text.
class NullBudget {
 public:
  explicit NullBudget(Bytes text) : left_(4 * text.size() + (1 << 21)) {}
  void spend(size_t nulls) {
    if (nulls > left_) throw Unusual();
    left_ -= nulls;
  }

 private:
  size_t left_;
};

// What the columns that are filled from JSON, tapes and messages share. `Self` adds the values.
template <class Self>
class TypedColumn {
 public:
  TypedColumn(Builder& out, Latitude latitude, NullBudget& nulls)
      : out_(out), kind_(out.type.kind), latitude_(latitude), nulls_(nulls) {
    latitude.ignore_others = false;
    latitude.in_cell |= kind_ != Kind::kRecord;
    if (kind_ == Kind::kArray) children_.emplace_back(out.child(), latitude, nulls);
    if (kind_ == Kind::kMap) children_.emplace_back(out.child().child(1), latitude, nulls);
    if (kind_ != Kind::kRecord) return;
    for (const std::string& name : out.type.names) {
      if (names_.find(name) != NameIndex::kNone) throw Unusual();
      children_.emplace_back(out.child(names_.add(name)), latitude, nulls);
      width_ += children_.back().width_;
    }
  }

 protected:
  void add_null() {
    nulls_.spend(width_);
    out_.add_null();
  }

  // Whether a record must have all its fields, in the type's order.
  bool keeps_order() const { return latitude_.as_is && latitude_.in_cell; }

  // After so many of a record's fields were added. The others become null.
  void end_record(size_t found) {
    if (found < children_.size()) {
      if (keeps_order() || latitude_.has_defaults) throw Unusual();
      for (TypedColumn& field : children_) {
        if (field.out_.length() == out_.length()) field.add_null();
      }
    }
    out_.end_record();
  }

  Builder& out_;
  const Kind kind_;
  const Latitude latitude_;
  std::vector<Self> children_;
  NameIndex names_;

 private:
  NullBudget& nulls_;
  size_t width_ = 1;  // How many columns a null is added to.
};

class JsonColumn : public TypedColumn<JsonColumn> {
 public:
  using TypedColumn::TypedColumn;
  void add(JsonCursor& in, JsonRules rules);

 private:
  void add_number(JsonCursor& in);
  void add_string(Bytes text);
  void add_array(JsonCursor& in, JsonRules rules);
  void add_map(JsonCursor& in, JsonRules rules);
  void add_record(JsonCursor& in, JsonRules rules);
  void skip_field(JsonCursor& in, JsonRules rules);

  Tally skipped_;
};

}  // namespace tfr::text
