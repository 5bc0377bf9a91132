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

class JsonColumn {
 public:
  JsonColumn(Builder& out, Latitude latitude, NullBudget& nulls);
  void add(JsonCursor& in, JsonRules rules);

 private:
  void add_null();
  void add_number(JsonCursor& in);
  void add_string(Bytes text);
  void add_array(JsonCursor& in, JsonRules rules);
  void add_map(JsonCursor& in, JsonRules rules);
  void add_record(JsonCursor& in, JsonRules rules);
  void skip_field(JsonCursor& in, JsonRules rules);

  Builder& out_;
  const Latitude latitude_;
  NullBudget& nulls_;
  size_t width_ = 1;  // How many columns a null is added to.
  std::vector<JsonColumn> children_;
  NameIndex names_;
  Tally skipped_;
};

}  // namespace tfr::text
