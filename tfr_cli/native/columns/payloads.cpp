// Columns of bytes that are still to be decoded. See payloads.py.
#include "columns/values.h"
#include "frames/framing.h"

namespace tfr::columns {
namespace {

PyObject* frames_to_column(PyObject* args) {
  View frames;
  PyObject* column_type;
  parse_args(args, "y*O", &frames.buffer, &column_type);
  const Type type(column_type);
  if (type.storage != Storage::kBytes) throw Unusual();
  Builder out(type);
  without_gil([&] {
    out.values().room(frames.bytes().size());
    for (Bytes rest = frames.bytes(), payload; take_frame(rest, payload);) out.add_bytes(payload);
  });
  return out.finish().release();
}

PyObject* column_to_frames(PyObject* args) {
  PyObject* source;
  parse_args(args, "O", &source);
  const Input input(source);
  const Column& payloads = input.column;
  give_up_unless(input.type.storage == Storage::kBytes);
  Out out;
  without_gil([&] {
    out.room(payloads.offset(payloads.length) + kFraming * payloads.length);
    for (size_t i = 0; i < payloads.length; ++i) {
      const size_t start = begin_frame(out);
      out.put(payloads.bytes(i));
      end_frame(out, start);
    }
  });
  return to_bytes(out.bytes()).release();
}

PyObject* cut_payloads(PyObject* args) {
  PyObject* source;
  unsigned long long size;
  parse_args(args, "OK", &source, &size);
  const Input input(source);
  give_up_unless(input.type.kind == Kind::kBytes);
  Builder heads(input.type), rests(input.type);
  without_gil([&] {
    for (size_t i = 0; i < input.column.length; ++i) {
      Bytes rest = input.column.bytes(i), head;
      give_up_unless(take_bytes(rest, size, head));
      heads.add_bytes(head);
      rests.add_bytes(rest);
    }
  });
  return PyTuple_Pack(2, heads.finish().get(), rests.finish().get());
}

PyObject* lines_to_column(PyObject* args) {
  View text, bounds;
  PyObject* column_type;
  parse_args(args, "y*y*O", &text.buffer, &bounds.buffer, &column_type);
  const Type type(column_type);
  give_up_unless(type.storage == Storage::kBytes);
  Builder out(type);
  without_gil([&] {
    out.values().room(text.bytes().size());
    for (size_t i = 0; i + 1 < bounds.count(); ++i)
      out.add_bytes(text.bytes().substr(bounds[i], bounds[i + 1] - bounds[i] - 1));
  });
  return out.finish().release();
}

const FastPath<frames_to_column> export_frames_to_column("frames_to_column");
const FastPath<column_to_frames> export_column_to_frames("column_to_frames");
const FastPath<cut_payloads> export_cut_payloads("cut_payloads");
const FastPath<lines_to_column> export_lines_to_column("lines_to_column");

}  // namespace
}  // namespace tfr::columns
