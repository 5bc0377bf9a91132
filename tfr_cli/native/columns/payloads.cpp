// Columns of bytes that are still to be decoded. See payloads.py.
#include "columns/column.h"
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

const FastPath<frames_to_column> export_frames_to_column("frames_to_column");

}  // namespace
}  // namespace tfr::columns
