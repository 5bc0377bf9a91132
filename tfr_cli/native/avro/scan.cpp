// Checks a block's rows, and finds the boundaries of rows and of their fields.
#include "avro/logical.h"

namespace tfr::avro {
namespace {

struct Checker : Visitor {
  static constexpr bool kNeedsEveryItem = false;
  void integer(const Node& node, int64_t value) {
    if (node.logical && !in_range(node, value)) out_of_range = true;
  }
  void bytes(const Node& node, Bytes value) {
    if (node.logical == kUuid && node.op == kString && !is_uuid_text(value)) out_of_range = true;
  }
  bool out_of_range = false;
};

struct Piece {
  unsigned long long rows, size, cost;
};

PyObject* avro_scan(PyObject* args) {
  PyObject* source;
  View data;
  unsigned long long count, most;
  parse_args(args, "O!y*KK", &PyTuple_Type, &source, &data.buffer, &count, &most);
  const Program program(source);
  Checker checker;
  Walker walker(program, data.bytes(), checker);
  std::vector<Piece> pieces;
  unsigned long long row = 0;
  FaultCode fault = kSound;
  without_gil([&] {
    try {
      const uint64_t zero_width = program.root().zero_width_values;
      if (zero_width && count > program.expansion / zero_width) throw Fault(kTooMany);
      for (Piece before{}; row < count;) {
        walker.row();
        const Piece now{++row, walker.position(), walker.position() + 2 * walker.values};
        if (row < count && now.cost - before.cost < most) continue;
        pieces.push_back({now.rows - before.rows, now.size - before.size, now.cost - before.cost});
        before = now;
      }
      if (walker.position() < data.bytes().size()) throw Fault(kLeftOver);
    } catch (const Fault& found) {
      fault = found.code;
      pieces.clear();
    }
  });
  Ref list(PyList_New(0));
  for (const Piece& piece : pieces) {
    const Ref item(Py_BuildValue("KKK", piece.rows, piece.size, piece.cost));
    check(PyList_Append(list.get(), item.get()));
  }
  PyObject* out_of_range = checker.out_of_range && !fault ? Py_True : Py_False;
  return Py_BuildValue("iKOO", static_cast<int>(fault), row, list.get(), out_of_range);
}

PyObject* avro_offsets(PyObject* args) {
  PyObject* source;
  View data;
  unsigned long long count;
  parse_args(args, "O!y*K", &PyTuple_Type, &source, &data.buffer, &count);
  const Program program(source);
  Out out;
  without_gil([&] {
    Checker checker;
    Walker walker(program, data.bytes(), checker);
    out.put_fixed<uint64_t>(0);
    for (uint64_t row = 0; row < count; ++row) {
      walker.row();
      out.put_fixed<uint64_t>(walker.position());
    }
  });
  return to_bytes(out.bytes()).release();
}

struct Part {
  Bytes constant;
  size_t field = SIZE_MAX;
};

Part read_part(PyObject* source) {
  Part part;
  if (PyBytes_Check(source)) {
    part.constant = Bytes(PyBytes_AsString(source), PyBytes_Size(source));
  } else if ((part.field = PyLong_AsSize_t(source)) == SIZE_MAX && PyErr_Occurred()) {
    throw PythonError();
  }
  return part;
}

PyObject* avro_rearrange(PyObject* args) {
  PyObject *source, *listed;
  View data;
  unsigned long long count;
  parse_args(args, "O!y*KO!", &PyTuple_Type, &source, &data.buffer, &count, &PyTuple_Type, &listed);
  const Program program(source);
  std::vector<Part> parts(PyTuple_Size(listed));
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = read_part(PyTuple_GetItem(listed, i));
  Out out;
  without_gil([&] {
    Checker checker;
    Walker walker(program, data.bytes(), checker);
    std::vector<Bytes> fields;
    for (uint64_t row = 0; row < count; ++row, fields.clear()) {
      for (const Node* field : program.root().children) {
        const size_t start = walker.position();
        walker.value(*field);
        fields.push_back(data.bytes().substr(start, walker.position() - start));
      }
      for (const Part& part : parts) {
        out.put(part.field == SIZE_MAX ? part.constant : fields.at(part.field));
      }
    }
  });
  return to_bytes(out.bytes()).release();
}

const Export<avro_rearrange> export_rearrange("avro_rearrange");
const Export<avro_scan> export_scan("avro_scan");
const Export<avro_offsets> export_offsets("avro_offsets");

}  // namespace
}  // namespace tfr::avro
