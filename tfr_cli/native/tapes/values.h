// A tape's numbers and moments as Python has them.
#pragma once

#include "support/json.h"
#include "tapes/tape.h"

namespace tfr::tapes {

// One of `Numbers`, as a row has it.
template <class Integer>
int64_t widened(Integer number) {
  return number;
}
inline double widened(float number) { return json::shortest(number); }
inline double widened(double number) { return number; }

inline Ref to_python(int64_t number) { return Ref(PyLong_FromLongLong(number)); }
inline Ref to_python(double number) { return Ref(PyFloat_FromDouble(number)); }

inline Ref moment(PyObject* loaders, Tag tag, long long number) {
  const Ref loader(
      PySequence_GetItem(loaders, static_cast<int>(tag) - static_cast<int>(Tag::kDate)));
  return Ref(PyObject_CallFunction(loader.get(), "L", number));
}

inline void append(const Ref& list, const Ref& item) {
  check(PyList_Append(list.get(), item.get()));
}

}  // namespace tfr::tapes
