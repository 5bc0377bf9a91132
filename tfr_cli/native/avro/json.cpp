// Avro rows straight to lines of JSON.
#include "avro/logical.h"
#include "support/json.h"

namespace tfr::avro {
namespace {

// Every value is followed by a comma, which the end of its container or line overwrites.
class Printer : public Visitor {
 public:
  Printer(const Program& program, bool quote_ints) : quote_ints_(quote_ints) {
    for (const Node& node : program.nodes) {
      auto& spelled = names_.emplace_back();
      if (node.op != kEnum && node.op != kRecord) continue;
      const size_t count = node.op == kEnum ? node.size : node.children.size();
      for (size_t i = 0; i < count; ++i) {
        json::put_string(out, utf8_of(PyTuple_GetItem(node.names, i)));
        out.put(node.op == kEnum ? ',' : ':');
        spelled.emplace_back(out.bytes());
        out.truncate(0);
      }
    }
  }

  void null(const Node&) { out.put("null,"); }
  void boolean(const Node&, bool value) { out.put(value ? "true," : "false,"); }
  void integer(const Node& node, int64_t value) {
    if (node.logical && in_range(node, value)) return quoted([&] { put_moment(out, node, value); });
    json::put_int(out, value, quote_ints_);
    out.put(',');
  }
  void real(const Node&, float value) {
    json::put_float(out, value);
    out.put(',');
  }
  void real(const Node&, double value) {
    json::put_double(out, value);
    out.put(',');
  }
  void bytes(const Node& node, Bytes value) {
    if (node.op == kString) return quoted([&] { json::put_escaped(out, value); });
    if (node.logical == kUuid) return quoted([&] { put_uuid(out, value); });
    if (node.logical == kDuration) return quoted([&] { put_duration(out, value); });
    if (node.logical == kWideInteger && value.size() <= kLongestDecimal) {
      if (quote_ints_) return quoted([&] { put_decimal(out, value, 0); });
      put_decimal(out, value, 0);
      return out.put(',');
    }
    Bytes number = value;
    int64_t scale = node.scale;
    if (node.logical == kDecimal ||
        (node.logical == kBigDecimal && split_big_decimal(number, scale))) {
      if (number.size() <= kLongestDecimal) return quoted([&] { put_decimal(out, number, scale); });
    }
    json::put_bytes(out, value);
    out.put(',');
  }
  void symbol(const Node& node, size_t i) { out.put(names_[node.index][i]); }
  void field(const Node& node, size_t i) { out.put(names_[node.index][i]); }
  void key(Bytes key) {
    keys_.push_back(key);
    json::put_string(out, key);
    out.put(':');
  }
  void open(const Node& node) {
    if (node.op == kMap) first_keys_.push_back(keys_.size());
    out.put(node.op == kArray ? '[' : '{');
  }
  void close(const Node& node) {
    if (node.op == kMap) close_keys();
    if (out.bytes().back() == ',') out.truncate(out.size() - 1);
    out.put(node.op == kArray ? "]," : "},");
  }
  void end_line() { out.data()[out.size() - 1] = '\n'; }

  Out out;
  bool repeated_key = false;

 private:
  template <class Put>
  void quoted(Put put) {
    out.put('"');
    put();
    out.put("\",");
  }

  void close_keys() {
    repeated_key |= repeats_a_key(keys_, first_keys_.back());
    first_keys_.pop_back();
  }

  const bool quote_ints_;
  std::vector<std::vector<std::string>> names_;
  std::vector<Bytes> keys_;  // Of the maps that are open.
  std::vector<size_t> first_keys_;
};

PyObject* avro_json(PyObject* args) {
  PyObject* source;
  View data;
  unsigned long long count;
  int quote_ints;
  parse_args(args, "O!y*Kp", &PyTuple_Type, &source, &data.buffer, &count, &quote_ints);
  const Program program(source);
  Printer printer(program, quote_ints);
  without_gil([&] {
    Walker walker(program, data.bytes(), printer);
    for (uint64_t row = 0; row < count; ++row) {
      walker.row();
      printer.end_line();
    }
  });
  if (printer.repeated_key) Py_RETURN_NONE;
  return to_bytes(printer.out.bytes()).release();
}

const Export<avro_json> export_json("avro_json");

}  // namespace
}  // namespace tfr::avro
