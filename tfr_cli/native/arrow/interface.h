// The structures of Arrow's C data interface, and the capsules in which Python passes them.
#pragma once

#include <memory>

#include "support/binding.h"

namespace tfr::arrow {

constexpr int64_t kNullableFlag = 2;

struct ArrowSchema {
  static constexpr const char* kCapsule = "arrow_schema";
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  static constexpr const char* kCapsule = "arrow_array";
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  static constexpr const char* kCapsule = "arrow_array_stream";
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

// A consumer that takes a structure over copies it, and clears `release` in the original.
struct ReleaseAndDelete {
  template <class Struct>
  void operator()(Struct* held) const {
    if (held->release) held->release(held);
    delete held;
  }
};

template <class Struct>
using Owned = std::unique_ptr<Struct, ReleaseAndDelete>;

template <class Struct>
Owned<Struct> blank() {
  return Owned<Struct>(new Struct{});
}

template <class Struct>
Ref to_capsule(Owned<Struct> owned) {
  Ref capsule(PyCapsule_New(owned.get(), Struct::kCapsule, [](PyObject* dying) {
    ReleaseAndDelete()(static_cast<Struct*>(PyCapsule_GetPointer(dying, Struct::kCapsule)));
  }));
  owned.release();
  return capsule;
}

template <class Struct>
Struct& in_capsule(PyObject* capsule) {
  auto* held = static_cast<Struct*>(PyCapsule_GetPointer(capsule, Struct::kCapsule));
  if (!held) throw PythonError();
  if (!held->release) throw std::invalid_argument("the Arrow capsule was already consumed");
  return *held;
}

}  // namespace tfr::arrow
