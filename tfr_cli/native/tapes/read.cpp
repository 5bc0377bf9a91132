// Tapes as rows, as JSON, and as a tally of their types. See tapes.py.
#include "avro/logical.h"
#include "tapes/tally.h"

namespace tfr::tapes {
namespace {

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

const columns::FastPath<tapes_to_rows> export_rows("tapes_to_rows");
const columns::FastPath<tapes_to_json> export_json("tapes_to_json");
const columns::FastPath<tally_tapes> export_tally("tally_tapes");

}  // namespace
}  // namespace tfr::tapes
