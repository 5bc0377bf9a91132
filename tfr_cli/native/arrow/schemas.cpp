// An Arrow schema as Python values. See capsules.py.
#include "arrow/interface.h"

namespace tfr::arrow {
namespace {

constexpr int kDeepest = 1000;

Ref take_sized(const char*& at) {
  const Bytes value(at + 4, load<int32_t>(at));
  at = value.data() + value.size();
  return to_bytes(value);
}

Ref metadata_of(const char* at) {
  Ref result(PyDict_New());
  if (!at) return result;
  int32_t left = load<int32_t>(at);
  for (at += 4; left > 0; --left) {
    const Ref key = take_sized(at);
    check(PyDict_SetItem(result.get(), key.get(), take_sized(at).get()));
  }
  return result;
}

Ref described(const ArrowSchema& schema, PyObject* make, int depth) {
  if (depth > kDeepest) throw std::invalid_argument("the Arrow schema is nested too deeply");
  Ref children(PyTuple_New(schema.n_children));
  for (int64_t i = 0; i < schema.n_children; ++i) {
    PyTuple_SetItem(children.get(), i, described(*schema.children[i], make, depth + 1).release());
  }
  const Ref dictionary = schema.dictionary ? described(*schema.dictionary, make, depth + 1) : Ref(Py_NewRef(Py_None));
  return Ref(PyObject_CallFunction(make, "ssOOOO", schema.name ? schema.name : "", schema.format,
                                   schema.flags & kNullableFlag ? Py_True : Py_False,
                                   metadata_of(schema.metadata).get(), children.get(), dictionary.get()));
}

PyObject* describe_schema(PyObject* args) {
  PyObject *capsule, *make;
  parse_args(args, "OO", &capsule, &make);
  return described(in_capsule<ArrowSchema>(capsule), make, 0).release();
}

const Export<describe_schema> export_describe_schema("describe_schema");

}  // namespace
}  // namespace tfr::arrow
