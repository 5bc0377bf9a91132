// Reading a column of JSON texts. See json_values.py.
#include <functional>
#include <set>

#include "columns/values.h"
#include "text/typed.h"

namespace tfr::text {
namespace {

using columns::Column;
using columns::give_up_unless;
using columns::Input;

// The texts as a line each, which is how `JsonCursor` reads.
class Lines {
 public:
  explicit Lines(const Column& texts) {
    give_up_unless(texts.type->storage == columns::Storage::kBytes);
    const size_t size = texts.offset(texts.length);
    char* const first = text_.room(size + texts.length);
    const Bytes all(texts.values, size);
    const bool has_breaks = all.find('\n') != Bytes::npos || all.find('\r') != Bytes::npos;
    char* at = first;
    for (size_t i = 0; i < texts.length; ++i) {
      const Bytes text = texts.bytes(i);
      if (!text.empty()) std::memcpy(at, text.data(), text.size());
      // Like a line break, a tab is space between tokens, and is refused in a string.
      if (has_breaks) std::replace_if(at, at + text.size(), is_line_end, '\t');
      at += text.size();
      *at++ = '\n';
    }
    text_.advance_to(at);
    give_up_unless(texts.type->kind == Kind::kString || is_utf8(bytes()));
  }

  Bytes bytes() const { return text_.bytes(); }

  // `work` takes one value from the cursor.
  template <class Work>
  void each(Work work) const {
    if (!text_.size()) return;
    for (JsonCursor in(bytes()); in.at < in.end; in.expect('\n')) work(in);
  }

 private:
  Out text_;
};

struct Rules {
  long long depth;
  int blobs;

  JsonRules at_root() const {
    JsonRules rules = JsonRules::of(depth, blobs);
    rules.blobs = blobs;
    return rules;
  }
};

PyObject* tally_json(PyObject* args) {
  PyObject* source;
  Rules rules;
  parse_args(args, "O(Lp)", &source, &rules.depth, &rules.blobs);
  const Input input(source);
  Tally tally;
  without_gil(
      [&] { Lines(input.column).each([&](JsonCursor& in) { tally.add(in, rules.at_root()); }); });
  return tally.to_python().release();
}

PyObject* json_to_column(PyObject* args) {
  PyObject *source, *column_type;
  Rules rules;
  int as_is, has_defaults, ignore_others;
  parse_args(args, "O(Lp)Oppp", &source, &rules.depth, &rules.blobs, &column_type, &as_is,
             &has_defaults, &ignore_others);
  const Input input(source);
  const columns::Type type(column_type);
  Builder out(type);
  without_gil([&] {
    const Lines lines(input.column);
    if (ignore_others && !rules.blobs) {
      // Fields are passed over only under the rules for lines, which were checked before.
      Tally check;
      lines.each([&](JsonCursor& in) { check.add(in, rules.at_root()); });
      rules.blobs = true;
    }
    NullBudget nulls(lines.bytes());
    JsonColumn values(out, {as_is != 0, has_defaults != 0, false, ignore_others != 0}, nulls);
    lines.each([&](JsonCursor& in) { values.add(in, rules.at_root()); });
  });
  return out.finish().release();
}

class Respeller {
 public:
  Respeller(Out& out, bool quote_ints) : out_(out), quote_ints_(quote_ints) {}

  void put(JsonCursor& in, JsonRules rules) {
    const char sign = in.peek();
    if (sign == '"') return put_string(in);
    if (sign == '[') return put_array(in, rules.in_array());
    if (sign == '{') return put_object(in, rules);
    if (sign <= '9') return put_number(in);
    const Bytes word = sign == 'n' ? "null" : sign == 't' ? "true" : "false";
    in.expect_word(word);
    out_.put(word);
  }

 private:
  // The cursor is at the opening quote.
  TFR_ALWAYS_INLINE void put_string(JsonCursor& in) {
    const char* const start = in.at;
    const Bytes text = in.string();
    if (text.data() != start + 1) return json::put_string(out_, text);  // It had escapes.
    const Bytes quoted(start, text.size() + 2);
    out_.advance_to(columns::copy_short(out_.room(quoted.size() + 16), quoted, in.end));
  }

  void put_number(JsonCursor& in) {
    const Number number = in.number();
    if (number.is_integer()) return json::put_int(out_, number.integer(), quote_ints_);
    json::put_double(out_, number.real());
  }

  void put_array(JsonCursor& in, JsonRules rules) {
    in.expect('[');
    out_.put('[');
    for (bool more = !in.take(']'); more;) {
      put(in, rules);
      if ((more = in.goes_on(']'))) out_.put(',');
    }
    out_.put(']');
  }

  void put_object(JsonCursor& in, JsonRules rules) {
    const JsonRules inner = rules.in_object();
    if (Out blob; in.take_blob(blob)) {
      give_up_unless(rules.blobs);
      out_.put("{\"base64\":\"");
      json::put_base64(out_, blob.bytes());
      return out_.put("\"}");
    }
    const size_t first_key = keys_.size();
    in.expect('{');
    out_.put('{');
    for (bool more = !in.take('}'); more;) {
      const size_t start = out_.size();
      in.peek();
      put_string(in);
      keys_.push_back(hash_of(out_.bytes().substr(start)));
      in.expect(':');
      out_.put(':');
      put(in, inner);
      if ((more = in.goes_on('}'))) out_.put(',');
    }
    out_.put('}');
    forget_distinct_keys(first_key);
  }

  static uint64_t hash_of(Bytes key) {
    if (key.size() > 16) return std::hash<Bytes>()(key);
    const auto [first, last] = ends(key);
    return mix(first + key.size()) ^ last;
  }

  // Gives up if two of the keys from `first` on may be the same.
  void forget_distinct_keys(size_t first) {
    const auto begin = keys_.begin() + first, end = keys_.end();
    if (end - begin > 16) {
      std::sort(begin, end);
      give_up_unless(std::adjacent_find(begin, end) == end);
    } else {
      for (auto key = begin; key != end; ++key) give_up_unless(std::find(begin, key, *key) == key);
    }
    keys_.resize(first);
  }

  Out& out_;
  const bool quote_ints_;
  std::vector<uint64_t> keys_;  // The hashes of the open objects' keys.
};

PyObject* respell_json(PyObject* args) {
  PyObject* source;
  Rules rules;
  int quote_ints;
  parse_args(args, "O(Lp)p", &source, &rules.depth, &rules.blobs, &quote_ints);
  const Input input(source);
  Out out, bounds;
  without_gil([&] {
    const Lines lines(input.column);
    Respeller respeller(out, quote_ints);
    out.room(lines.bytes().size() + 64);
    bounds.put_fixed<uint64_t>(0);
    lines.each([&](JsonCursor& in) {
      respeller.put(in, rules.at_root());
      out.put('\n');
      bounds.put_fixed<uint64_t>(out.size());
    });
  });
  return PyTuple_Pack(2, to_bytes(out.bytes()).get(), to_bytes(bounds.bytes()).get());
}

// Passes over a value that is known to be sound, and gives its text.
Bytes take_text(JsonCursor& in) {
  in.peek();
  const char* const start = in.at;
  for (size_t depth = 0;;) {
    const char sign = *in.at;
    const bool closes = sign == ']' || sign == '}';
    if (!depth && (closes || sign == ',' || sign == '\n')) return Bytes(start, in.at - start);
    give_up_unless(sign != '\n');
    if (sign == '"') {
      in.string();
    } else {
      depth = depth + (sign == '[' || sign == '{') - closes;
      ++in.at;
    }
  }
}

bool take_null(JsonCursor& in) { return in.peek() == 'n' && in.take_word("null"); }

// Objects, as a column of texts for each key.
class Members {
 public:
  Members(const columns::Type& type, Bytes text) : objects(type), nulls_(text) {}

  void add(JsonCursor& in) {
    if (take_null(in)) return objects.add_absent();
    if (Out blob; in.take_blob(blob)) throw Unusual();
    in.expect('{');
    uint32_t before = NameIndex::kNone;
    size_t position = 0;
    for (bool more = !in.take('}'); more; more = in.goes_on('}')) {
      const uint32_t id = id_of(in.key(), position++);
      Member& member = members[id];
      if (before != NameIndex::kNone && std::exchange(member.last_before, before) != before)
        member.before.insert(before);
      before = id;
      catch_up(member.texts);
      member.texts.add_bytes(take_text(in));
    }
    objects.end_bytes();
  }

  // Adds a null for each object so far that lacked the key.
  void catch_up(Builder& texts) {
    give_up_unless(texts.length() <= objects.length());
    nulls_.spend(objects.length() - texts.length());
    while (texts.length() < objects.length()) texts.add_absent();
  }

  struct Member {
    explicit Member(const columns::Type& type) : texts(type) {}
    Builder texts;
    std::set<uint32_t> before;
    uint32_t last_before = NameIndex::kNone;
  };

  Builder objects;
  NameIndex names;
  std::deque<Member> members;

 private:
  uint32_t id_of(Bytes name, size_t position) {
    if (const uint32_t id = names.find(name, position); id != NameIndex::kNone) return id;
    members.emplace_back(objects.type);
    return names.add(name);
  }

  NullBudget nulls_;
};

PyObject* json_members(PyObject* args) {
  PyObject* source;
  parse_args(args, "O", &source);
  const Input input(source);
  give_up_unless(input.type.storage == columns::Storage::kBytes);
  Members found(input.type, Bytes(input.column.values, input.column.offset(input.column.length)));
  without_gil([&] {
    Lines(input.column).each([&](JsonCursor& in) { found.add(in); });
    for (Members::Member& member : found.members) found.catch_up(member.texts);
  });
  Ref listed(PyList_New(0));
  for (uint32_t id = 0; id < found.members.size(); ++id) {
    Members::Member& member = found.members[id];
    Ref before(PyList_New(0));
    for (const uint32_t other : member.before)
      check(PyList_Append(before.get(), Ref(PyLong_FromUnsignedLong(other)).get()));
    const Ref item(
        PyTuple_Pack(3, to_str(found.names[id]).get(), member.texts.finish().get(), before.get()));
    check(PyList_Append(listed.get(), item.get()));
  }
  return PyTuple_Pack(2, found.objects.finish().get(), listed.get());
}

PyObject* json_items(PyObject* args) {
  PyObject *source, *column_type;
  int takes_bare;
  parse_args(args, "OOp", &source, &column_type, &takes_bare);
  const Input input(source);
  const columns::Type type(column_type);
  give_up_unless(type.kind == Kind::kArray && type.children[0].kind == input.type.kind);
  Builder out(type);
  without_gil([&] {
    Lines(input.column).each([&](JsonCursor& in) {
      if (take_null(in)) return out.add_absent();
      if (in.take('[')) {
        for (bool more = !in.take(']'); more; more = in.goes_on(']'))
          out.child().add_bytes(take_text(in));
      } else {
        give_up_unless(takes_bare);
        out.child().add_bytes(take_text(in));
      }
      out.end_list();
    });
  });
  return out.finish().release();
}

const columns::FastPath<tally_json> export_tally_json("tally_json");
const columns::FastPath<json_to_column> export_json_to_column("json_to_column");
const columns::FastPath<respell_json> export_respell_json("respell_json");
const columns::FastPath<json_members> export_json_members("json_members");
const columns::FastPath<json_items> export_json_items("json_items");

}  // namespace
}  // namespace tfr::text
