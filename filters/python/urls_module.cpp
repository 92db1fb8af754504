// seine._urls: the crawler's canonical form of a URL. It is a module of its own because it needs ICU, which a
// program that uses only raw keys then need not have.
#if !__has_include(<unicode/idna.h>)
#error "ICU's headers are missing. Install libicu-dev (Debian), libicu-devel (Fedora)."
#endif

#include <pyconfig.h>
#ifndef Py_GIL_DISABLED  // free-threaded builds have no stable ABI
#define Py_LIMITED_API 0x030A0000
#endif
#include <Python.h>

#include <exception>

#include "frontier/url/canonical.hpp"
#include "frontier/url/line_key.hpp"

namespace {

// Calls `convert` with the text of `bytes`. Returns its result as bytes, or None if that is empty.
template <class Convert>
PyObject* converted(PyObject* bytes, Convert convert) {
  char* data = nullptr;
  Py_ssize_t size = 0;
  if (PyBytes_AsStringAndSize(bytes, &data, &size) != 0) return nullptr;
  try {
    std::string result;
    convert(std::string_view(data, static_cast<std::size_t>(size)), result);
    if (result.empty()) return Py_NewRef(Py_None);
    return PyBytes_FromStringAndSize(result.data(), static_cast<Py_ssize_t>(result.size()));
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return nullptr;
  }
}

PyObject* canonical_form(PyObject* /*module*/, PyObject* url) {
  return converted(
      url, [](std::string_view text, std::string& out) { seine::append_canonical(text, nullptr, out); });
}

PyObject* line_key(PyObject* /*module*/, PyObject* line) { return converted(line, seine::append_line_key); }

PyMethodDef url_functions[] = {
    {"canonical_form", canonical_form, METH_O,
     "canonical_form($module, url, /)\n--\n\nNone if it is no http or https URL."},
    {"line_key", line_key, METH_O,
     "line_key($module, line, /)\n--\n\nThe key that `seine dedup` has for it. None if that is the line."},
    {},
};

PyModuleDef urls_definition{PyModuleDef_HEAD_INIT, "seine._urls", nullptr, 0, url_functions};

}  // namespace

PyMODINIT_FUNC PyInit__urls() {
  PyObject* module = PyModule_Create(&urls_definition);
#ifdef Py_GIL_DISABLED
  if (module != nullptr) PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
  return module;
}
