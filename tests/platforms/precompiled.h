// Parsed once for each system, which halves the time to compile. It holds only what
// support/binding.h brings to every file anyway, so it hides no missing #include.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdexcept>
#include <string_view>
#include <vector>
