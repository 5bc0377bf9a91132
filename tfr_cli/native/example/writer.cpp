// Serialises Python rows as framed Examples. The twin is `native/example_writer.py`.
#include <algorithm>
#include <cmath>

#include "support/binding.h"
#include "example/wire.h"
#include "frames/framing.h"
#include "support/float32.h"

namespace tfr {
namespace {

// Thrown at a value that is not plainly of its feature's kind.
struct NotPlain {};

void require(bool condition) {
  if (condition) return;
  PyErr_Clear();
  throw NotPlain();
}

Bytes utf8_of(PyObject* text) {
  Py_ssize_t size;
  const char* data = PyUnicode_AsUTF8AndSize(text, &size);
  require(data);
  return Bytes(data, size);
}

Bytes blob_of(PyObject* value) {
  if (!PyBytes_Check(value)) return utf8_of(value);
  return Bytes(PyBytes_AsString(value), PyBytes_Size(value));
}

int64_t int64_of(PyObject* value) {
  require(PyLong_CheckExact(value) || PyLong_Check(value));
  int overflow;
  const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
  require(!overflow);
  return number;
}

// Lets other threads run during work on many bytes, so that one can write while this encodes.
template <class Work>
void in_bulk(size_t bytes, Work work) {
  if (bytes < 1 << 16) return work();
  without_gil(work);
}

// A Feature whose values wait in a buffer. With no kind, those bytes are the whole message.
struct Body {
  Kind kind;
  size_t start, run;

  // Numbers are one packed field, which an empty list leaves out.
  bool is_packed() const { return kind != kNoKind && kind != kBytes && run; }
  size_t list_size() const { return is_packed() ? field_size(run) : run; }
  size_t size() const { return kind == kNoKind ? run : field_size(list_size()); }

  void put(Out& out, int number, const Out& buffer) const {
    put_head(out, number, size());
    if (kind != kNoKind) put_head(out, kind, list_size());
    if (is_packed()) put_head(out, 1, run);
    out.put(buffer.bytes().substr(start, run));
  }
};

class ExampleWriter {
 public:
  ExampleWriter(PyObject* kinds, PyObject* const (&classes)[5])
      : kinds_(kinds), classes_(classes) {}

  void put_row(PyObject* row) {
    const size_t start = begin_frame(frames);
    if (type_of(row) == classes_[4]) {
      require(PyDict_Check(row));
      put_map(1, PyDict_GetItemString(row, "context"), false);
      put_map(2, PyDict_GetItemString(row, "feature_lists"), true);
    } else {
      put_map(1, row, false);
    }
    in_bulk(frames.size() - start, [&] { end_frame(frames, start); });
    ++row_;
  }

  Ref losses() const {
    Ref result(PyDict_New());
    for (const Loss& loss : losses_) {
      Ref entry(Py_BuildValue("nnO", loss.count, loss.row, loss.first));
      check(PyDict_SetItem(result.get(), loss.name, entry.get()));
    }
    return result;
  }

  Out frames;

 private:
  struct Member {
    Bytes key;
    PyObject* name;
    PyObject* value;
  };
  struct Loss {
    PyObject* name;
    PyObject* first;
    Py_ssize_t count, row;
  };

  static PyObject* type_of(PyObject* value) { return reinterpret_cast<PyObject*>(Py_TYPE(value)); }

  Kind kind_of_class(PyObject* type) const {
    const auto found = std::find(classes_, classes_ + 3, type) - classes_;
    return found < 3 ? static_cast<Kind>(found + 1) : kNoKind;
  }

  void sort_members(PyObject* dict) {
    require(dict && PyDict_Check(dict));
    const bool keeps_null = type_of(dict) == classes_[3];
    members_.clear();
    PyObject *name, *value;
    for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &name, &value);) {
      require(PyUnicode_Check(name));
      if (value != Py_None || keeps_null) members_.push_back({utf8_of(name), name, value});
    }
    std::sort(members_.begin(), members_.end(),
              [](const Member& a, const Member& b) { return a.key < b.key; });
  }

  void put_map(int number, PyObject* dict, bool steps) {
    sort_members(dict);
    runs_.truncate(0);
    bodies_.clear();
    size_t size = 0;
    for (const Member& member : members_) {
      bodies_.push_back(steps ? feature_list(member) : feature(member.name, member.value, runs_));
      size += field_size(field_size(member.key.size()) + field_size(bodies_.back().size()));
    }
    in_bulk(size, [&] {
      put_head(frames, number, size);
      for (size_t i = 0; i < members_.size(); ++i) {
        const Bytes key = members_[i].key;
        put_head(frames, 1, field_size(key.size()) + field_size(bodies_[i].size()));
        put_field(frames, 1, key);
        bodies_[i].put(frames, 2, runs_);
      }
    });
  }

  Body feature_list(const Member& member) {
    require(PyList_CheckExact(member.value));
    const size_t start = runs_.size();
    for (Py_ssize_t i = 0, size = PyList_Size(member.value); i < size; ++i) {
      step_.truncate(0);
      feature(member.name, PyList_GetItem(member.value, i), step_).put(runs_, 1, step_);
    }
    return {kNoKind, start, runs_.size() - start};
  }

  Body feature(PyObject* name, PyObject* value, Out& run) {
    const size_t start = run.size();
    if (value == Py_None) return {kNoKind, start, 0};
    const bool is_memory = PyMemoryView_Check(value);
    const Kind own = is_memory ? kFloat : kind_of_class(type_of(value));
    PyObject* declared = PyDict_GetItem(kinds_, name);
    const Kind kind = declared ? kind_of_class(declared) : own;
    require(kind != kNoKind && (own == kNoKind || own == kind));
    if (is_memory) {
      View memory;
      check(PyObject_GetBuffer(value, &memory.buffer, PyBUF_SIMPLE));
      run.put(memory.bytes());
    } else if (PyList_Check(value)) {
      for (Py_ssize_t i = 0, size = PyList_Size(value); i < size; ++i) {
        put_value(name, kind, PyList_GetItem(value, i), run);
      }
    } else {
      put_value(name, kind, value, run);
    }
    return {kind, start, run.size() - start};
  }

  void put_value(PyObject* name, Kind kind, PyObject* value, Out& run) {
    if (kind == kBytes) return put_field(run, 1, blob_of(value));
    if (kind == kInt64) return run.put_varint(int64_of(value));
    double number;
    bool exact = true;
    if (PyFloat_Check(value)) {
      number = PyFloat_AsDouble(value);
    } else {
      const int64_t whole = int64_of(value);
      number = static_cast<double>(whole);
      exact = number < 0x1p63 && static_cast<int64_t>(number) == whole;
    }
    require(!std::isfinite(number) || std::fabs(number) < 0x1.ffffffp127);
    const float narrowed = static_cast<float>(number);
    run.put_fixed(narrowed);
    if (!exact || changes_in_float32(number, narrowed)) note_loss(name, value);
  }

  void note_loss(PyObject* name, PyObject* value) {
    if (PyObject* index = PyDict_GetItem(loss_index_.get(), name)) {
      ++losses_[PyLong_AsSize_t(index)].count;
      return;
    }
    check(PyDict_SetItem(loss_index_.get(), name, Ref(PyLong_FromSize_t(losses_.size())).get()));
    losses_.push_back({name, value, 1, row_});
  }

  PyObject* kinds_;
  PyObject* const* classes_;
  Py_ssize_t row_ = 0;
  std::vector<Member> members_;
  std::vector<Loss> losses_;
  Ref loss_index_{PyDict_New()};
  std::vector<Body> bodies_;
  Out runs_, step_;
};

PyObject* frame_examples(PyObject* args) {
  PyObject *rows, *kinds, *classes[5];
  parse_args(args, "O!O!(OOOOO)", &PyList_Type, &rows, &PyDict_Type, &kinds, classes, classes + 1,
             classes + 2, classes + 3, classes + 4);
  ExampleWriter writer(kinds, classes);
  try {
    for (Py_ssize_t i = 0; i < PyList_Size(rows); ++i) writer.put_row(PyList_GetItem(rows, i));
  } catch (const NotPlain&) {
    Py_RETURN_NONE;
  }
  const Bytes frames = writer.frames.bytes();
  const Ref made(PyBytes_FromStringAndSize(nullptr, frames.size()));
  char* const at = PyBytes_AsString(made.get());
  in_bulk(frames.size(), [&] { std::copy(frames.begin(), frames.end(), at); });
  return PyTuple_Pack(2, made.get(), writer.losses().get());
}

const Export<frame_examples> export_frame_examples("frame_examples");

}  // namespace
}  // namespace tfr
