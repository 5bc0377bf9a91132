// Tunes the process's allocator. The twin is native/allocator.py.
#include "support/binding.h"

#ifdef __GLIBC__
#include <malloc.h>

#include <cstdlib>
#endif

namespace tfr {
namespace {

PyObject* reuse_freed_buffers(PyObject*) {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 12 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  if (!std::getenv("MALLOC_ARENA_MAX")) mallopt(M_ARENA_MAX, 4);
#endif
  return Py_NewRef(Py_None);
}

const Export<reuse_freed_buffers> export_reuse_freed_buffers("reuse_freed_buffers");

}  // namespace
}  // namespace tfr
