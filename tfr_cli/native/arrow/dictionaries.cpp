// Measuring a dictionary of Parquet's. See dictionaries.py.
#include "columns/column.h"

namespace tfr::arrow {
namespace {

PyObject* longest_entry(PyObject* args) {
  View page;
  parse_args(args, "y*", &page.buffer);
  size_t longest = 0;
  for (Bytes in = page.bytes(), length, value; !in.empty();) {
    if (!take_bytes(in, 4, length) || !take_bytes(in, load<uint32_t>(length.data()), value))
      throw columns::Unusual();
    longest = std::max(longest, value.size());
  }
  return PyLong_FromSize_t(longest);
}

const columns::FastPath<longest_entry> export_longest_entry("longest_entry");

}  // namespace
}  // namespace tfr::arrow
