// Tapes as rows, as JSON, as a tally of their types, and as columns. See tapes.py.
#include <type_traits>

#include "avro/logical.h"
#include "tapes/tape.h"
#include "text/typed.h"

namespace tfr::tapes {
namespace {

using columns::Builder;
using columns::Kind;
using text::Latitude;
using text::NullBudget;

// One of `Numbers`, as a row has it.
template <class Integer>
int64_t widened(Integer number) {
  return number;
}
double widened(float number) { return json::shortest(number); }
double widened(double number) { return number; }

Ref to_python(int64_t number) { return Ref(PyLong_FromLongLong(number)); }
Ref to_python(double number) { return Ref(PyFloat_FromDouble(number)); }

Ref moment(PyObject* loaders, Tag tag, long long number) {
  const Ref loader(
      PySequence_GetItem(loaders, static_cast<int>(tag) - static_cast<int>(Tag::kDate)));
  return Ref(PyObject_CallFunction(loader.get(), "L", number));
}

void append(const Ref& list, const Ref& item) { check(PyList_Append(list.get(), item.get())); }

class Rows {
 public:
  explicit Rows(PyObject* loaders) : loaders_(loaders) {}

  Ref value(Cursor& in) {
    switch (const Tag tag = in.tag()) {
      case Tag::kNull:
        return Ref(Py_NewRef(Py_None));
      case Tag::kFalse:
      case Tag::kTrue:
        return Ref(PyBool_FromLong(tag == Tag::kTrue));
      case Tag::kLong:
        return to_python(in.integer());
      case Tag::kDate:
      case Tag::kLocalTimestamp:
      case Tag::kTimestamp:
        return moment(loaders_, tag, in.integer());
      case Tag::kDouble:
        return to_python(in.real());
      case Tag::kString:
        return to_str(in.bytes());
      case Tag::kBytes:
        return to_bytes(in.bytes());
      case Tag::kList: {
        Ref list(PyList_New(0));
        while (in.has_more()) append(list, value(in));
        return list;
      }
      case Tag::kNumbers: {
        Ref list(PyList_New(0));
        in.numbers().each([&](auto number) { append(list, to_python(widened(number))); });
        return list;
      }
      case Tag::kObject: {
        Ref dict(PyDict_New());
        while (in.has_more()) {
          PyObject* const name = key(in.key());
          check(PyDict_SetItem(dict.get(), name, value(in).get()));
        }
        return dict;
      }
      default:
        throw Unusual();
    }
  }

 private:
  // Rows share their keys.
  PyObject* key(Bytes name) {
    uint32_t id = names_.find(name);
    if (id == NameIndex::kNone) {
      keys_.push_back(to_str(name));
      id = names_.add(name);
    }
    return keys_[id].get();
  }

  PyObject* const loaders_;
  NameIndex names_;
  std::vector<Ref> keys_;
};

// Spells values as `json_line` spells their rows.
class JsonWriter {
 public:
  explicit JsonWriter(bool quote_ints) : quote_ints_(quote_ints) {}

  void put(Cursor& in) {
    switch (const Tag tag = in.tag()) {
      case Tag::kNull:
        return out.put("null");
      case Tag::kFalse:
      case Tag::kTrue:
        return out.put(tag == Tag::kTrue ? "true" : "false");
      case Tag::kLong:
        return put_number(in.integer());
      case Tag::kDate:
        return put_moment(avro::kDate, in.integer());
      case Tag::kLocalTimestamp:
        return put_moment(avro::kLocalTimestamp, in.integer());
      case Tag::kTimestamp:
        return put_moment(avro::kTimestamp, in.integer());
      case Tag::kDouble:
        return put_number(in.real());
      case Tag::kString:
        return json::put_string(out, in.bytes());
      case Tag::kBytes:
        return json::put_bytes(out, in.bytes());
      case Tag::kList:
        for (out.put('['); in.has_more(); out.put(',')) put(in);
        return close(']');
      case Tag::kNumbers:
        out.put('[');
        in.numbers().each([&](auto number) {
          put_number(widened(number));
          out.put(',');
        });
        return close(']');
      case Tag::kObject:
        for (out.put('{'); in.has_more(); out.put(',')) {
          json::put_string(out, in.key());
          out.put(':');
          put(in);
        }
        return close('}');
      default:
        throw Unusual();
    }
  }

  Out out;

 private:
  void put_number(int64_t number) { json::put_int(out, number, quote_ints_); }
  void put_number(double number) { json::put_double(out, number); }

  void put_moment(decltype(avro::Node::logical) logical, int64_t number) {
    avro::Node node{};
    node.logical = logical;
    node.scale = logical == avro::kDate ? 0 : 6;
    out.put('"');
    avro::put_moment(out, node, number);
    out.put('"');
  }

  // The bracket takes the place of the last member's comma.
  void close(char bracket) {
    if (out.bytes().back() == ',') out.truncate(out.size() - 1);
    out.put(bracket);
  }

  const bool quote_ints_;
};

// The values at one position: the root, a field, or the items of a list.
class Tally {
 public:
  void add(Cursor& in) {
    ++count_;
    switch (const Tag tag = in.tag()) {
      case Tag::kNull:
      case Tag::kFalse:
      case Tag::kTrue:
        return note(tag);
      case Tag::kLong:
        note_number(in.integer());
        return note(tag);
      case Tag::kDate:
      case Tag::kLocalTimestamp:
      case Tag::kTimestamp:
        in.integer();
        return note(tag);
      case Tag::kDouble:
        in.real();
        return note(tag);
      case Tag::kString:
        has_text_ |= !text::names_float(in.bytes());
        return note(tag);
      case Tag::kBytes:
        in.bytes();
        return note(tag);
      case Tag::kList: {
        size_t length = 0;
        for (Tally& inner = items(); in.has_more(); ++length) inner.add(in);
        return note_list(length);
      }
      case Tag::kNumbers:
        return add_numbers(in.numbers());
      case Tag::kObject:
        return add_object(in);
      default:
        throw Unusual();
    }
  }

  Ref to_tuple(PyObject* loaders) const {
    const Ref samples(PyList_New(0)), fields(PyDict_New());
    for (const Tag tag : tags_) {
      append(samples, sample(tag, loaders));
      if (tag == Tag::kLong) append(samples, to_python(most_));
    }
    for (uint32_t id = 0; id < fields_.size(); ++id) {
      check(PyDict_SetItem(fields.get(), to_str((*names_)[id]).get(),
                           fields_[id]->to_tuple(loaders).get()));
    }
    const Ref inner = items_ ? items_->to_tuple(loaders) : Ref(Py_NewRef(Py_None));
    return Ref(Py_BuildValue("(OKKiOO)", samples.get(), count_, objects_, lengths_, fields.get(),
                             inner.get()));
  }

 private:
  void note(Tag tag) {
    const unsigned bit = 1u << static_cast<int>(tag);
    if (!(seen_ & bit)) tags_.push_back(tag);
    seen_ |= bit;
  }
  void note_number(int64_t number) {
    least_ = std::min(least_, number);
    most_ = std::max(most_, number);
  }
  void note_list(size_t length) {
    note(Tag::kList);
    lengths_ |= 1 << std::min<size_t>(length, 2);
  }
  Tally& items() {
    if (!items_) items_ = std::make_unique<Tally>();
    return *items_;
  }

  void add_numbers(Numbers numbers) {
    Tally& inner = items();
    const size_t length = numbers.count();
    note_list(length);
    inner.count_ += length;
    if (length) inner.note(numbers.are_real() ? Tag::kDouble : Tag::kLong);
    numbers.each([&](auto number) {
      if constexpr (std::is_integral_v<decltype(number)>) inner.note_number(number);
    });
  }

  void add_object(Cursor& in) {
    if (!names_) names_ = std::make_unique<NameIndex>();
    note(Tag::kObject);
    ++objects_;
    for (size_t position = 0; in.has_more(); ++position) {
      const Bytes name = in.key();
      uint32_t id = names_->find(name, position);
      if (id == NameIndex::kNone) {
        id = names_->add(name);
        fields_.push_back(std::make_unique<Tally>());
      }
      fields_[id]->add(in);
    }
  }

  Ref sample(Tag tag, PyObject* loaders) const {
    switch (tag) {
      case Tag::kNull:
        return Ref(Py_NewRef(Py_None));
      case Tag::kFalse:
      case Tag::kTrue:
        return Ref(Py_NewRef(Py_True));
      case Tag::kLong:
        return to_python(least_);
      case Tag::kDouble:
        return to_python(0.0);
      case Tag::kString:
        return to_str(has_text_ ? "" : "NaN");
      case Tag::kBytes:
        return to_bytes("");
      case Tag::kList:
        return Ref(PyList_New(0));
      case Tag::kObject:
        return Ref(PyDict_New());
      default:
        return moment(loaders, tag, 0);
    }
  }

  unsigned long long count_ = 0, objects_ = 0;
  int64_t least_ = INT64_MAX, most_ = INT64_MIN;
  unsigned seen_ = 0, lengths_ = 0;  // A bit for each tag; for lists of none, one, and more.
  bool has_text_ = false;            // A string that names no float.
  std::vector<Tag> tags_;            // In order of appearance.
  std::unique_ptr<NameIndex> names_;
  std::vector<std::unique_ptr<Tally>> fields_;
  std::unique_ptr<Tally> items_;
};

// Adds values to a column of a given type, as `model/conform.py` would make them.
class TapeColumn {
 public:
  TapeColumn(Builder& out, Latitude latitude, NullBudget& nulls)
      : out_(out), kind_(out.type.kind), latitude_(latitude), nulls_(nulls) {
    latitude.ignore_others = false;
    latitude.in_cell |= kind_ != Kind::kRecord;
    if (kind_ == Kind::kArray) children_.emplace_back(out.child(), latitude, nulls);
    if (kind_ == Kind::kMap) children_.emplace_back(out.child().child(1), latitude, nulls);
    if (kind_ != Kind::kRecord) return;
    for (const std::string& name : out.type.names) {
      require(names_.find(name) == NameIndex::kNone);
      children_.emplace_back(out.child(names_.add(name)), latitude, nulls);
      width_ += children_.back().width_;
    }
  }

  void add(Cursor& in) {
    if (kind_ == Kind::kArray && in.peek() != Tag::kNull) return add_array(in);
    switch (const Tag tag = in.tag()) {
      case Tag::kNull:
        return add_null();
      case Tag::kFalse:
      case Tag::kTrue:
        require(kind_ == Kind::kBoolean);
        return out_.add_boolean(tag == Tag::kTrue);
      case Tag::kLong:
        return add_number(in.integer());
      case Tag::kDate:
        require(kind_ == Kind::kDate);
        return out_.add_integer(in.integer());
      case Tag::kLocalTimestamp:
      case Tag::kTimestamp:
        require(kind_ == (tag == Tag::kTimestamp ? Kind::kTimestamp : Kind::kLocalTimestamp));
        require(out_.type.scale == 6);
        return out_.add_integer(in.integer());
      case Tag::kDouble:
        return add_number(in.real());
      case Tag::kString:
        if (kind_ == Kind::kString || kind_ == Kind::kBytes) return out_.add_bytes(in.bytes());
        return text::add_spelled(out_, in.bytes());
      case Tag::kBytes:
        return add_bytes(in.bytes());
      case Tag::kObject:
        return kind_ == Kind::kMap ? add_map(in) : add_record(in);
      default:
        throw Unusual();
    }
  }

 private:
  static void require(bool fits) {
    if (!fits) throw Unusual();
  }

  void add_null() {
    nulls_.spend(width_);
    out_.add_null();
  }

  void add_number(double number) {
    require(kind_ == Kind::kDouble || kind_ == Kind::kFloat);
    text::add_real(out_, number, latitude_.as_is);
  }
  void add_number(int64_t number) {
    if (kind_ == Kind::kLong || kind_ == Kind::kInt) return text::add_whole(out_, number);
    require(!latitude_.as_is && text::is_exact_in_double(number));
    add_number(static_cast<double>(number));
  }

  void add_bytes(Bytes bytes) {
    if (kind_ == Kind::kString) require(is_utf8(bytes));
    if (kind_ == Kind::kFixed) require(bytes.size() == static_cast<size_t>(out_.type.size));
    require(kind_ == Kind::kBytes || kind_ == Kind::kString || kind_ == Kind::kFixed);
    out_.add_bytes(bytes);
  }

  void add_numbers(Numbers numbers) {
    const bool is_laid_out = (numbers.dtype == Dtype::kF32 && kind_ == Kind::kFloat) ||
                             (numbers.dtype == Dtype::kF64 && kind_ == Kind::kDouble) ||
                             (numbers.dtype == Dtype::kI64 && kind_ == Kind::kLong);
    if (is_laid_out) return out_.add_numbers(numbers.memory.data(), numbers.count());
    numbers.each([&](auto number) { add_number(widened(number)); });
  }

  void add_array(Cursor& in) {
    TapeColumn& items = children_[0];
    if (in.peek() == Tag::kNumbers) {
      in.tag();
      items.add_numbers(in.numbers());
    } else if (in.peek() == Tag::kList) {
      for (in.tag(); in.has_more();) items.add(in);
    } else {
      require(!latitude_.as_is);
      items.add(in);
    }
    out_.end_list();
  }

  void add_map(Cursor& in) {
    Builder& entries = out_.child();
    while (in.has_more()) {
      entries.child(0).add_bytes(in.key());
      children_[0].add(in);
      entries.end_record();
    }
    out_.end_list();
  }

  void add_record(Cursor& in) {
    require(kind_ == Kind::kRecord);
    const bool in_order = latitude_.as_is && latitude_.in_cell;
    size_t found = 0;
    for (size_t position = 0; in.has_more(); ++position) {
      const uint32_t id = names_.find(in.key(), position);
      if (id == NameIndex::kNone) {
        require(latitude_.ignore_others || (!latitude_.as_is && in.peek() == Tag::kNull));
        skipped_.add(in);
        continue;
      }
      require((!in_order || id == position) && out_.child(id).length() == out_.length());
      children_[id].add(in);
      ++found;
    }
    if (found < children_.size()) {
      require(!in_order && !latitude_.has_defaults);
      for (TapeColumn& field : children_) {
        if (field.out_.length() == out_.length()) field.add_null();
      }
    }
    out_.end_record();
  }

  Builder& out_;
  const Kind kind_;
  const Latitude latitude_;
  NullBudget& nulls_;
  size_t width_ = 1;  // How many columns a null is added to.
  std::vector<TapeColumn> children_;
  NameIndex names_;
  Tally skipped_;
};

PyObject* tapes_to_rows(PyObject* args) {
  View tapes;
  PyObject* loaders;
  parse_args(args, "y*O", &tapes.buffer, &loaders);
  Rows rows(loaders);
  Ref list(PyList_New(0));
  for (Cursor in(tapes.bytes()); !in.is_done();) append(list, rows.value(in));
  return list.release();
}

PyObject* tapes_to_json(PyObject* args) {
  View tapes;
  int quote_ints;
  parse_args(args, "y*p", &tapes.buffer, &quote_ints);
  JsonWriter writer(quote_ints);
  Out bounds;
  without_gil([&] {
    bounds.put_fixed<uint64_t>(0);
    for (Cursor in(tapes.bytes()); !in.is_done();) {
      writer.put(in);
      writer.out.put('\n');
      bounds.put_fixed<uint64_t>(writer.out.size());
    }
  });
  return PyTuple_Pack(2, to_bytes(writer.out.bytes()).get(), to_bytes(bounds.bytes()).get());
}

PyObject* tally_tapes(PyObject* args) {
  View tapes;
  PyObject* loaders;
  parse_args(args, "y*O", &tapes.buffer, &loaders);
  Tally tally;
  without_gil([&] {
    for (Cursor in(tapes.bytes()); !in.is_done();) tally.add(in);
  });
  return tally.to_tuple(loaders).release();
}

PyObject* tapes_to_columns(PyObject* args) {
  View tapes;
  PyObject* column_type;
  int as_is, has_defaults, ignore_others;
  parse_args(args, "y*Oppp", &tapes.buffer, &column_type, &as_is, &has_defaults, &ignore_others);
  const columns::Type type(column_type);
  Builder out(type);
  without_gil([&] {
    NullBudget nulls(tapes.bytes());
    const Latitude latitude{as_is != 0, has_defaults != 0, false, ignore_others != 0};
    TapeColumn records(out, latitude, nulls);
    for (Cursor in(tapes.bytes()); !in.is_done();) records.add(in);
  });
  return out.finish().release();
}

const columns::FastPath<tapes_to_rows> export_rows("tapes_to_rows");
const columns::FastPath<tapes_to_json> export_json("tapes_to_json");
const columns::FastPath<tally_tapes> export_tally("tally_tapes");
const columns::FastPath<tapes_to_columns> export_columns("tapes_to_columns");

}  // namespace
}  // namespace tfr::tapes
