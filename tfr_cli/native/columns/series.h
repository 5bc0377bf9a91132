// An expression's steps, and the values that each gives for all the records of a table.
#pragma once

#include <variant>

#include "columns/values.h"

namespace tfr::columns::expression {

enum Truth : char { kFalse, kTrue, kUnknown, kAsk };
using Int = int64_t;
using Values = std::variant<std::vector<Int>, std::vector<double>, std::vector<Bytes>>;

// Each record's list of values.
struct Series {
  Values values;
  std::vector<char> unknown;   // For each value.
  std::vector<size_t> starts;  // Empty if each record has one value, or if they are shared.
  bool shared = false;         // Every record has all the values.

  size_t start(size_t row) const { return shared ? 0 : starts.empty() ? row : starts[row]; }
  size_t count(size_t row) const {
    return shared ? unknown.size() : starts.empty() ? 1 : starts[row + 1] - starts[row];
  }
  bool has_one_each() const { return shared ? unknown.size() == 1 : starts.empty(); }
  template <class T>
  const std::vector<T>& as() const {
    return std::get<std::vector<T>>(values);
  }
  // Makes room for `size` known values.
  template <class T>
  T* make(size_t size) {
    unknown.assign(size, 0);
    return values.emplace<std::vector<T>>(size).data();
  }
};

template <class Vector>
using ValueOf = typename std::decay_t<Vector>::value_type;

inline Bytes bytes_of(PyObject* object) {
  char* data;
  Py_ssize_t size;
  check(PyBytes_AsStringAndSize(object, &data, &size));
  return Bytes(data, size);
}

struct Step {
  // From a Python `Step`, which must outlive this.
  explicit Step(PyObject* step) {
    const char* name;
    PyObject *parts, *value;
    parse_args(step, "sO!O", &name, &PyTuple_Type, &parts, &value);
    op = name;
    for (Py_ssize_t i = 0; i < PyTuple_Size(parts); ++i)
      args.emplace_back(PyTuple_GetItem(parts, i));
    if (PyLong_Check(value)) number = PyLong_AsLongLong(value);
    if (PyCallable_Check(value)) function = value;
    if (PyTuple_Check(value)) read_literal(value);
    if (PyErr_Occurred()) throw PythonError();
  }

  void read_literal(PyObject* items) {
    const size_t size = PyTuple_Size(items);
    const auto fill = [&](auto* out, auto read) {
      for (size_t i = 0; i < size; ++i) out[i] = read(PyTuple_GetItem(items, i));
    };
    PyObject* first = size ? PyTuple_GetItem(items, 0) : Py_None;
    if (PyBytes_Check(first))
      fill(literal.make<Bytes>(size), bytes_of);
    else if (PyFloat_Check(first))
      fill(literal.make<double>(size), PyFloat_AsDouble);
    else
      fill(literal.make<Int>(size), PyLong_AsLongLong);
    literal.shared = true;
  }

  std::string op;
  std::vector<Step> args;
  Int number = 0;
  Series literal;
  PyObject* function = nullptr;
};

}  // namespace tfr::columns::expression
