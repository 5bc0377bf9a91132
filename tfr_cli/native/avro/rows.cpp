// Avro rows as Python values.
#include "avro/walk.h"
#include "support/json.h"

namespace tfr::avro {
namespace {

class Builder : public Visitor {
 public:
  Builder(bool exact, PyObject* convert) : exact_(exact), convert_(convert) {
    open_.push_back(Ref(PyList_New(0)));
  }

  void null(const Node&) { add(Ref(Py_NewRef(Py_None))); }
  void boolean(const Node&, bool value) { add(Ref(PyBool_FromLong(value))); }
  void integer(const Node& node, int64_t value) { add(node, Ref(PyLong_FromLongLong(value))); }
  void real(const Node& node, float value) { real(node, exact_ ? value : json::shortest(value)); }
  void real(const Node&, double value) { add(Ref(PyFloat_FromDouble(value))); }
  void bytes(const Node& node, Bytes value) {
    add(node, node.op == kString ? to_str(value) : to_bytes(value));
  }
  void symbol(const Node& node, size_t i) { add(name(node, i)); }
  void field(const Node& node, size_t i) { keys_.push_back(name(node, i)); }
  void key(Bytes key) { keys_.push_back(to_str(key)); }
  void open(const Node& node) {
    open_.push_back(Ref(node.op == kArray ? PyList_New(0) : PyDict_New()));
  }
  void close(const Node& node) { add(node, pop(open_)); }
  Ref rows() { return pop(open_); }

 private:
  static Ref name(const Node& node, size_t i) {
    return Ref(Py_XNewRef(PyTuple_GetItem(node.names, i)));
  }
  static Ref pop(std::vector<Ref>& stack) {
    Ref top = std::move(stack.back());
    stack.pop_back();
    return top;
  }

  void add(const Node& node, Ref stored) {
    if (!node.logical) return add(std::move(stored));
    add(Ref(PyObject_CallFunctionObjArgs(convert_, node.source, stored.get(), nullptr)));
  }
  void add(Ref value) {
    PyObject* container = open_.back().get();
    if (PyList_CheckExact(container)) return check(PyList_Append(container, value.get()));
    check(PyDict_SetItem(container, pop(keys_).get(), value.get()));
  }

  const bool exact_;
  PyObject* const convert_;
  std::vector<Ref> open_, keys_;
};

PyObject* avro_rows(PyObject* args) {
  PyObject *source, *convert;
  View data;
  unsigned long long count;
  int exact;
  parse_args(args, "O!y*KpO", &PyTuple_Type, &source, &data.buffer, &count, &exact, &convert);
  const Program program(source);
  Builder builder(exact, convert);
  Walker walker(program, data.bytes(), builder);
  for (uint64_t row = 0; row < count; ++row) walker.row();
  return builder.rows().release();
}

const Export<avro_rows> export_rows("avro_rows");

}  // namespace
}  // namespace tfr::avro
