// The little that joins C++ to Python's limited API.
//
//   PyObject* twice(PyObject* args) { ... }        // may throw
//   const Export<twice> export_twice("twice");     // now `_core.twice`
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <exception>
#include <stdexcept>
#include <utility>
#include <vector>

#include "support/wire.h"

namespace tfr {

// Thrown when a Python exception is already set.
struct PythonError : std::exception {};

// An owned reference. Built from a call that failed, it throws.
class Ref {
 public:
  explicit Ref(PyObject* object) : object_(object) {
    if (!object) throw PythonError();
  }
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  ~Ref() { Py_XDECREF(object_); }
  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_;
};

inline void check(int status) {
  if (status < 0) throw PythonError();
}

// A buffer argument: pass `&view.buffer` for the format "y*".
struct View {
  Py_buffer buffer{};
  View() = default;
  View(const View&) = delete;
  ~View() {
    if (buffer.obj) PyBuffer_Release(&buffer);
  }
  Bytes bytes() const { return Bytes(static_cast<const char*>(buffer.buf), buffer.len); }
  // For an array("Q").
  size_t count() const { return buffer.len / 8; }
  uint64_t operator[](size_t i) const {
    if (i >= count()) throw std::out_of_range("index past the end of an array");
    return load<uint64_t>(static_cast<const char*>(buffer.buf) + 8 * i);
  }
};

template <class... Targets>
void parse_args(PyObject* args, const char* format, Targets... targets) {
  if (!PyArg_ParseTuple(args, format, targets...)) throw PythonError();
}

inline Ref to_bytes(Bytes bytes) {
  return Ref(PyBytes_FromStringAndSize(bytes.data(), bytes.size()));
}

inline Ref to_str(Bytes utf8) {
  return Ref(PyUnicode_DecodeUTF8(utf8.data(), utf8.size(), nullptr));
}

// Runs `work`, which must not touch Python, while other threads run. The lock is not retaken in
// a destructor, because Python ends a thread that asks for it during shutdown.
template <class Work>
void without_gil(Work work) {
  std::exception_ptr failure;
  PyThreadState* state = PyEval_SaveThread();
  try {
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  PyEval_RestoreThread(state);
  if (failure) std::rethrow_exception(failure);
}

inline std::vector<PyMethodDef>& exported() {
  static std::vector<PyMethodDef> methods;
  return methods;
}

// Adds `function` to the module. A C++ exception becomes MemoryError or ValueError.
template <PyObject* (*function)(PyObject*)>
struct Export {
  explicit Export(const char* name) { exported().push_back({name, call, METH_VARARGS, nullptr}); }

  static PyObject* call(PyObject*, PyObject* args) {
    try {
      return function(args);
    } catch (const PythonError&) {
    } catch (const std::bad_alloc&) {
      PyErr_NoMemory();
    } catch (const std::exception& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    }
    return nullptr;
  }
};

}  // namespace tfr
