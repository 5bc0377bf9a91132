// The module itself. Each source file adds its own functions with `Export`.
#include "support/binding.h"

PyMODINIT_FUNC PyInit__core() {
  static std::vector<PyMethodDef> methods = tfr::exported();
  static PyModuleDef module{};
  methods.push_back({});
  module.m_base = PyModuleDef_HEAD_INIT;
  module.m_name = "_core";
  module.m_methods = methods.data();
  return PyModule_Create(&module);
}
