// Columns as JSON, where some hold JSON already. See json_printing.py.
#include <optional>

#include "columns/values.h"
#include "text/json_writer.h"

namespace tfr::text {
namespace {

using columns::Column;
using columns::give_up_unless;
using columns::Kind;

class Printer {
 public:
  Printer(const Column& column, PyObject* how, bool quote_ints) : column_(column) {
    PyObject* inner;
    give_up_unless(PyTuple_Check(how));
    parse_args(how, "ppO!", &is_json_, &omits_null_, &PyTuple_Type, &inner);
    const size_t count = PyTuple_Size(inner);
    const Kind kind = column.type->kind;
    if (is_json_) {
      give_up_unless(column.type->storage == columns::Storage::kBytes);
    } else if (!count) {
      plain_.emplace(column, quote_ints);
    } else {
      give_up_unless((kind == Kind::kArray || kind == Kind::kRecord) &&
                     count == column.children.size());
    }
    for (size_t i = 0; i < count && !is_json_; ++i) {
      inner_.emplace_back(column.children[i], PyTuple_GetItem(inner, i), quote_ints);
      if (kind != Kind::kRecord) continue;
      Out key;
      json::put_string(key, column.type->names[i]);
      inner_.back().key_ = std::string(key.bytes()) + ':';
    }
  }

  void put(Out& out, size_t i) const {
    if (plain_) return plain_->put(out, i);
    if (column_.is_null(i)) return out.put("null");
    if (is_json_) return out.put(column_.bytes(i));
    column_.type->kind == Kind::kArray ? put_list(out, i) : put_record(out, i);
  }

 private:
  void put_list(Out& out, size_t i) const {
    out.put('[');
    for (size_t first = column_.offset(i), item = first; item < column_.offset(i + 1); ++item) {
      if (item > first) out.put(',');
      inner_[0].put(out, item);
    }
    out.put(']');
  }

  void put_record(Out& out, size_t i) const {
    char sign = '{';
    for (const Printer& field : inner_) {
      if (field.omits_null_ && field.column_.is_null(i)) continue;
      out.put(std::exchange(sign, ','));
      out.put(field.key_);
      field.put(out, i);
    }
    if (sign == '{') out.put('{');
    out.put('}');
  }

  const Column& column_;
  int is_json_, omits_null_;
  std::optional<JsonWriter> plain_;
  std::vector<Printer> inner_;
  std::string key_;  // What stands before a field's value.
};

PyObject* print_json(PyObject* args) {
  PyObject *source, *how;
  int quote_ints;
  parse_args(args, "OOp", &source, &how, &quote_ints);
  const columns::Input input(source, columns::Unions::kTaken);
  const Printer printer(input.column, how, quote_ints);
  Out out, bounds;
  without_gil([&] {
    bounds.put_fixed<uint64_t>(0);
    for (size_t row = 0; row < input.column.length; ++row) {
      printer.put(out, row);
      out.put('\n');
      bounds.put_fixed<uint64_t>(out.size());
    }
  });
  return PyTuple_Pack(2, to_bytes(out.bytes()).get(), to_bytes(bounds.bytes()).get());
}

const columns::FastPath<print_json> export_print_json("print_json");

}  // namespace
}  // namespace tfr::text
