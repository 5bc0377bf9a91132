#include "text/typed.h"

namespace tfr::text {

TFR_ALWAYS_INLINE inline void JsonColumn::add_number(JsonCursor& in) {
  const Number number = in.number();
  if (kind_ == Kind::kDouble || kind_ == Kind::kFloat) {
    if (!number.is_integer()) return add_real(out_, number.real(), latitude_.as_is);
    if (latitude_.as_is || !is_exact_in_double(number.integer())) throw Unusual();
    return add_real(out_, static_cast<double>(number.integer()), false);
  }
  if ((kind_ != Kind::kLong && kind_ != Kind::kInt) || !number.is_integer()) throw Unusual();
  add_whole(out_, number.integer());
}

TFR_ALWAYS_INLINE inline void JsonColumn::add_string(Bytes text) {
  if (kind_ == Kind::kString || kind_ == Kind::kBytes) return out_.add_bytes(text);
  if (kind_ != Kind::kDouble && kind_ != Kind::kFloat) return add_spelled(out_, text);
  // As a cell of its own, the text "-Infinity" would be escaped.
  if (!names_float(text) || (latitude_.as_is && !latitude_.in_cell)) throw Unusual();
  using Limits = std::numeric_limits<double>;
  add_real(out_,
           text[0] == 'N'   ? Limits::quiet_NaN()
           : text[0] == 'I' ? Limits::infinity()
                            : -Limits::infinity(),
           false);
}

void JsonColumn::add(JsonCursor& in, JsonRules rules) {
  const char sign = in.peek();
  if (sign == 'n') {
    in.expect_word("null");
    return add_null();
  }
  if (kind_ == Kind::kArray) return add_array(in, rules);
  if (sign == '"') return add_string(in.string());
  if (sign <= '9') return add_number(in);
  if (sign != '{') {
    in.expect_word(sign == 't' ? "true" : "false");
    if (kind_ != Kind::kBoolean) throw Unusual();
    return out_.add_boolean(sign == 't');
  }
  const JsonRules inner = rules.in_object();
  if (const size_t start = out_.values().size(); in.take_blob(out_.values())) {
    if (!rules.blobs) throw Unusual();
    return end_blob(out_, start, latitude_.as_is);
  }
  if (kind_ == Kind::kRecord) return add_record(in, inner);
  if (kind_ != Kind::kMap) throw Unusual();
  add_map(in, inner);
}

void JsonColumn::add_array(JsonCursor& in, JsonRules rules) {
  if (in.take('[')) {
    const JsonRules inner = rules.in_array();
    for (bool more = !in.take(']'); more; more = in.goes_on(']')) children_[0].add(in, inner);
  } else {
    if (latitude_.as_is) throw Unusual();
    children_[0].add(in, rules);
  }
  out_.end_list();
}

void JsonColumn::add_map(JsonCursor& in, JsonRules rules) {
  Builder& entries = out_.child();
  NameIndex keys;
  in.expect('{');
  for (bool more = !in.take('}'); more; more = in.goes_on('}')) {
    const Bytes key = in.key();
    if (keys.find(key) != NameIndex::kNone) throw Unusual();
    keys.add(key);
    entries.child(0).add_bytes(key);
    children_[0].add(in, rules);
    entries.end_record();
  }
  out_.end_list();
}

void JsonColumn::add_record(JsonCursor& in, JsonRules rules) {
  const bool in_order = keeps_order();
  size_t position = 0, found = 0;
  in.expect('{');
  for (bool more = !in.take('}'); more; more = in.goes_on('}'), ++position) {
    const uint32_t id = names_.find(in.key(), position);
    if (id == NameIndex::kNone) {
      skip_field(in, rules);
      continue;
    }
    if ((in_order && id != position) || out_.child(id).length() > out_.length()) throw Unusual();
    children_[id].add(in, rules);
    ++found;
  }
  end_record(found);
}

// A line's reader has refused repeated keys, but nobody has looked at those of a CSV cell.
void JsonColumn::skip_field(JsonCursor& in, JsonRules rules) {
  const bool may_go = latitude_.ignore_others || (!latitude_.as_is && in.peek() == 'n');
  if (!may_go || !rules.blobs_in_objects) throw Unusual();
  skipped_.add(in, rules);
}

}  // namespace tfr::text
