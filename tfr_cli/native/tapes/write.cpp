// Copies a Python value onto a tape, as `as_row` in decoders/plain.py would convert it.
#include <optional>

#include "support/json.h"
#include "tapes/tape.h"

namespace tfr::tapes {
namespace {

enum Way { kNoWay, kNumpy, kMoment };

constexpr long long kDeepest = 100;  // Each level takes some of the thread's stack.
constexpr size_t kValueBytes = 16;   // As `as_row` weighs a text.

// A fault that Python has noted is left for `as_row` to meet again.
void require(bool is_usual) {
  if (is_usual) return;
  PyErr_Clear();
  throw Unusual();
}

// The letter of a buffer's format, if that is one value in this machine's byte order.
char letter_of(const Py_buffer& buffer) {
  Bytes format = buffer.format ? buffer.format : "B";
  if (!format.empty() && (format[0] == '=' || format[0] == '<')) format.remove_prefix(1);
  return format.size() == 1 ? format[0] : '\0';
}

// An unsigned 64-bit number is kept as a signed one, where it fits.
std::optional<Dtype> dtype_of(char letter, size_t width) {
  if (letter == 'f' && width == 4) return Dtype::kF32;
  if (letter == 'd' && width == 8) return Dtype::kF64;
  const bool is_signed = Bytes("bhilq").find(letter) != Bytes::npos;
  if (!is_signed && Bytes("BHILQ").find(letter) == Bytes::npos) return std::nullopt;
  if (width == 1) return is_signed ? Dtype::kI8 : Dtype::kU8;
  if (width == 2) return is_signed ? Dtype::kI16 : Dtype::kU16;
  if (width == 4) return is_signed ? Dtype::kI32 : Dtype::kU32;
  if (width == 8) return Dtype::kI64;
  return std::nullopt;
}

class Writer {
 public:
  Writer(PyObject* ways, PyObject* moment, long long weight)
      : ways_(ways), moment_(moment), weight_left_(weight) {}

  // `depth` more lists and objects may open.
  void put(PyObject* value, long long depth) {
    spend(1);
    PyTypeObject* const type = Py_TYPE(value);
    if (type == &PyFloat_Type) return put_number(PyFloat_AsDouble(value));
    if (type == &PyLong_Type) return put_integer(value);
    if (type == &PyUnicode_Type) return put_bytes(Tag::kString, utf8_of(value));
    if (value == Py_None) return put_tag(Tag::kNull);
    if (type == &PyBool_Type) return put_tag(value == Py_True ? Tag::kTrue : Tag::kFalse);
    if (type == &PyBytes_Type)
      return put_bytes(Tag::kBytes, Bytes(PyBytes_AsString(value), PyBytes_Size(value)));
    // Python code may run below, and another thread may then take the value from its container.
    const Ref held(Py_NewRef(value));
    if (type == &PyDict_Type) return put_object(value, depth);
    if (type == &PyList_Type) return put_list(value, PyList_Size(value), PyList_GetItem, depth);
    if (type == &PyTuple_Type) return put_list(value, PyTuple_Size(value), PyTuple_GetItem, depth);
    const long way =
        PyLong_AsLong(Ref(PyObject_GetItem(ways_, reinterpret_cast<PyObject*>(type))).get());
    require(way == kNumpy || way == kMoment);
    way == kNumpy ? put_numpy(value, depth) : put_moment(value);
  }

  Out out;

 private:
  // `as_row` counts a value at most twice, so a record within the weight is within its limit.
  void spend(size_t values) {
    require(values <= static_cast<size_t>(weight_left_ / 2));
    weight_left_ -= 2 * values;
  }

  static Bytes utf8_of(PyObject* text) {
    Py_ssize_t size;
    const char* data = PyUnicode_AsUTF8AndSize(text, &size);
    require(data);
    return Bytes(data, size);
  }

  void put_tag(Tag tag) { out.put(static_cast<char>(tag)); }

  void put_bytes(Tag tag, Bytes bytes) {
    spend(bytes.size() / kValueBytes);
    put_tag(tag);
    out.put_varint(bytes.size());
    out.put(bytes);
  }

  void put_zigzag(Tag tag, int64_t number) {
    put_tag(tag);
    out.put_varint((static_cast<uint64_t>(number) << 1) ^ static_cast<uint64_t>(number >> 63));
  }

  void put_integer(PyObject* value) {
    int overflow;
    const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
    require(!overflow);
    put_zigzag(Tag::kLong, number);
  }

  template <class Integer>
  void put_number(Integer number) {
    put_zigzag(Tag::kLong, number);
  }
  void put_number(float number) { put_number(json::shortest(number)); }
  void put_number(double number) {
    put_tag(Tag::kDouble);
    out.put_fixed(number);
  }

  void put_list(PyObject* list, Py_ssize_t size, PyObject* (*item_at)(PyObject*, Py_ssize_t),
                long long depth) {
    require(depth > 0);
    put_tag(Tag::kList);
    for (Py_ssize_t i = 0; i < size; ++i) {
      PyObject* const item = item_at(list, i);
      require(item);
      put(item, depth - 1);
    }
    put_tag(Tag::kEnd);
  }

  void put_object(PyObject* dict, long long depth) {
    require(depth > 0);
    put_tag(Tag::kObject);
    PyObject *name, *value;
    for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &name, &value);) {
      require(PyUnicode_CheckExact(name));
      const Bytes key = utf8_of(name);
      require(key != "base64" || PyDict_Size(dict) > 1);  // Some types take that for bytes.
      spend(1);
      put_bytes(Tag::kString, key);
      put(value, depth - 1);
    }
    put_tag(Tag::kEnd);
  }

  void put_moment(PyObject* value) {
    const Ref found(PyObject_CallFunctionObjArgs(moment_, value, nullptr));
    require(found.get() != Py_None);
    int kind;
    long long number;
    parse_args(found.get(), "iL", &kind, &number);
    put_zigzag(static_cast<Tag>(static_cast<int>(Tag::kDate) + kind), number);
  }

  void put_numpy(PyObject* value, long long depth) {
    View view;
    if (PyUnicode_Check(value) || PyBytes_Check(value)) return put_listed(value, depth);
    require(PyObject_GetBuffer(value, &view.buffer, PyBUF_RECORDS_RO) == 0);
    const Py_buffer& buffer = view.buffer;
    const char letter = letter_of(buffer);
    if (const auto dtype = dtype_of(letter, buffer.itemsize)) {
      const bool may_not_fit = *dtype == Dtype::kI64 && letter < 'a';
      return put_memory(buffer, static_cast<const char*>(buffer.buf), 0, *dtype, may_not_fit,
                        depth);
    }
    // Truths, half floats, objects and texts.
    const Bytes format = buffer.format ? buffer.format : "";
    require(!format.empty() && Bytes("?eOsw").find(format.back()) != Bytes::npos);
    require(buffer.len / std::max<Py_ssize_t>(buffer.itemsize, 1) <= weight_left_);
    put_listed(value, depth);
  }

  void put_listed(PyObject* value, long long depth) {
    const Ref plain(PyObject_CallMethod(value, "tolist", nullptr));
    // An array of no dimensions may hold itself.
    require(depth > 0);
    put(plain.get(), PyList_CheckExact(plain.get()) ? depth : depth - 1);
  }

  void put_memory(const Py_buffer& buffer, const char* at, int axis, Dtype dtype, bool may_not_fit,
                  long long depth) {
    if (axis == buffer.ndim) {
      require(!may_not_fit || load<int64_t>(at) >= 0);
      return with_dtype(dtype, [&](auto zero) { put_number(load<decltype(zero)>(at)); });
    }
    require(depth > 0);
    const Py_ssize_t count = buffer.shape[axis], stride = buffer.strides[axis];
    spend(count);
    if (axis + 1 < buffer.ndim) {
      put_tag(Tag::kList);
      for (Py_ssize_t i = 0; i < count; ++i)
        put_memory(buffer, at + i * stride, axis + 1, dtype, may_not_fit, depth - 1);
      return put_tag(Tag::kEnd);
    }
    for (Py_ssize_t i = 0; may_not_fit && i < count; ++i)
      require(load<int64_t>(at + i * stride) >= 0);
    put_tag(Tag::kNumbers);
    out.put(static_cast<char>(dtype));
    out.put_varint(count * buffer.itemsize);
    if (stride == buffer.itemsize) return out.put(Bytes(at, count * buffer.itemsize));
    for (Py_ssize_t i = 0; i < count; ++i) out.put(Bytes(at + i * stride, buffer.itemsize));
  }

  PyObject* const ways_;
  PyObject* const moment_;
  long long weight_left_;
};

PyObject* to_tape(PyObject* args) {
  PyObject *value, *ways, *moment;
  long long depth, weight;
  parse_args(args, "OOOLL", &value, &ways, &moment, &depth, &weight);
  Writer writer(ways, moment, std::max(weight, 0LL));
  writer.put(value, std::min(depth, kDeepest));
  return to_bytes(writer.out.bytes()).release();
}

const columns::FastPath<to_tape> export_to_tape("to_tape");

}  // namespace
}  // namespace tfr::tapes
