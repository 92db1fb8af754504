// seine._filters: ScalableBloom for Python. It uses only CPython's stable ABI, so one wheel serves 3.10 and
// every later release, and no binding library is needed to build it.
#if !__has_include(<xxhash.h>)
#error "xxhash.h is missing. Install xxHash 0.8 or later: libxxhash-dev (Debian), xxhash-devel (Fedora)."
#endif

#include <pyconfig.h>
#ifndef Py_GIL_DISABLED  // free-threaded builds have no stable ABI
#define Py_LIMITED_API 0x030A0000
#endif
#include <Python.h>

#include <array>
#include <exception>
#include <seine/scalable_bloom.hpp>
#include <system_error>

namespace {

using seine::Hash128;
using seine::ScalableBloom;

// A smaller batch is done sooner than the interpreter's lock could change hands.
constexpr std::size_t least_unlocked_batch = 256;
constexpr std::size_t keys_between_signal_checks = 1 << 16;

struct Object {
  PyObject base;
  ScalableBloom* filter;  // owned, and never null
  PyObject* line_key;     // seine._urls.line_key, owned, if the keys are canonical
};

Object& object_of(PyObject* self) { return *reinterpret_cast<Object*>(self); }
ScalableBloom& filter_of(PyObject* self) { return *object_of(self).filter; }

// Python's own exception is already set.
struct Raised : std::exception {};

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

Owned own(PyObject* result) {
  if (result == nullptr) throw Raised();
  return Owned(result);
}

[[noreturn]] void refuse_type(const char* wanted, PyObject* given) {
  const Owned name = own(PyObject_GetAttrString(reinterpret_cast<PyObject*>(Py_TYPE(given)), "__name__"));
  PyErr_Format(PyExc_TypeError, "%s, not %S", wanted, name.get());
  throw Raised();
}

// A message may hold a path, which need not be UTF-8.
PyObject* message_of(const std::exception& error) { return PyUnicode_DecodeFSDefault(error.what()); }

void set_error(PyObject* type, PyObject* arguments) {
  if (arguments != nullptr) PyErr_SetObject(type, Owned(arguments).get());
}

// Returns what `body` does, or null with its exception turned into Python's.
template <class Body>
PyObject* guarded(Body body) {
  try {
    return body();
  } catch (const Raised&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const seine::OutOfMemory& error) {
    set_error(PyExc_MemoryError, message_of(error));
  } catch (const seine::BadFilterFile& error) {
    set_error(PyExc_ValueError, message_of(error));
  } catch (const std::invalid_argument& error) {
    set_error(PyExc_ValueError, message_of(error));
  } catch (const std::system_error& error) {
    set_error(PyExc_OSError, Py_BuildValue("(iN)", error.code().value(), message_of(error)));
  } catch (const std::exception& error) {
    set_error(PyExc_RuntimeError, message_of(error));
  }
  return nullptr;
}

// Runs `work` without the interpreter's lock. At exit, Python ends a daemon thread that asks for the lock
// by unwinding its stack. So no destructor takes the lock back, and the caller must hold nothing `Owned`.
template <class Work>
void unlocked(Work work) {
  std::exception_ptr failure;
  PyThreadState* const thread = PyEval_SaveThread();
  try {
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  PyEval_RestoreThread(thread);
  if (failure) std::rethrow_exception(failure);
}

std::string_view view_of(PyObject* bytes) {
  return {PyBytes_AsString(bytes), static_cast<std::size_t>(PyBytes_Size(bytes))};
}

// Lone surrogates come with JSON from the web. This encoding keeps different strings different.
Owned bytes_of(PyObject* key) {
  if (PyUnicode_Check(key)) return own(PyUnicode_AsEncodedString(key, "utf-8", "surrogatepass"));
  if (!PyBytes_Check(key)) refuse_type("a key must be str or bytes", key);
  return Owned(Py_NewRef(key));
}

Hash128 hash_of(PyObject* self, PyObject* key) {
  const std::uint64_t seed = filter_of(self).options().seed;
  PyObject* const line_key = object_of(self).line_key;
  if (line_key == nullptr && (PyUnicode_CheckExact(key) || PyUnicode_Check(key))) {
    Py_ssize_t size = 0;
    if (const char* text = PyUnicode_AsUTF8AndSize(key, &size)) {
      return seine::hash_key({text, static_cast<std::size_t>(size)}, seed);
    }
    PyErr_Clear();
  }
  Owned bytes = bytes_of(key);
  if (line_key != nullptr) {
    Owned canonical = own(PyObject_CallFunctionObjArgs(line_key, bytes.get(), nullptr));
    if (canonical.get() != Py_None) bytes = std::move(canonical);
  }
  return seine::hash_key(view_of(bytes.get()), seed);
}

std::vector<Hash128> hashes_of(PyObject* self, PyObject* keys) {
  if (PyUnicode_Check(keys) || PyBytes_Check(keys)) refuse_type("a batch must be an iterable of keys", keys);
  std::vector<Hash128> hashes;
  if (PyList_Check(keys)) hashes.reserve(static_cast<std::size_t>(PyList_Size(keys)));
  const Owned iterator = own(PyObject_GetIter(keys));
  while (const Owned key{PyIter_Next(iterator.get())}) {
    hashes.push_back(hash_of(self, key.get()));
    if (hashes.size() % keys_between_signal_checks == 0 && PyErr_CheckSignals() != 0) throw Raised();
  }
  if (PyErr_Occurred() != nullptr) throw Raised();
  return hashes;
}

Owned list_of(std::span<const bool> answers) {
  Owned list = own(PyList_New(static_cast<Py_ssize_t>(answers.size())));
  for (std::size_t i = 0; i < answers.size(); ++i) {
    PyList_SetItem(list.get(), static_cast<Py_ssize_t>(i), Py_NewRef(answers[i] ? Py_True : Py_False));
  }
  return list;
}

// The keys that went in before the filter failed to grow count as seen, so their answers must get out.
[[noreturn]] void raise_with_results(const seine::OutOfMemory& cause, const Owned& results) {
  const Owned error = own(PyObject_CallFunction(PyExc_MemoryError, "N", message_of(cause)));
  if (PyObject_SetAttrString(error.get(), "results", results.get()) == 0)
    PyErr_SetObject(PyExc_MemoryError, error.get());
  throw Raised();
}

// Every key is read before the first is added. Otherwise a bad one would leave those before it marked
// as seen, with nobody told that they were new.
template <class Probe>
PyObject* answer_batch(PyObject* self, PyObject* keys, Probe probe) {
  return guarded([&] {
    ScalableBloom& filter = filter_of(self);
    std::vector<Hash128> hashes = hashes_of(self, keys);
    const std::size_t count = hashes.size();
    const auto answers = std::make_unique<bool[]>(count);
    const auto work = [&] { probe(filter, hashes, std::span(answers.get(), count)); };
    const auto results = [&] {
      hashes = std::vector<Hash128>();  // makes room for the list
      return list_of({answers.get(), count});
    };
    try {
      count < least_unlocked_batch ? work() : unlocked(work);
    } catch (const seine::OutOfMemory& error) {
      raise_with_results(error, results());
    }
    return results().release();
  });
}

std::uint64_t to_count(const char* name, PyObject* given) {
  if (PyIndex_Check(given) == 0) refuse_type((std::string(name) + " must be an int").c_str(), given);
  const std::uint64_t count = PyLong_AsUnsignedLongLong(own(PyNumber_Index(given)).get());
  if (PyErr_Occurred() == nullptr) return count;
  PyErr_Format(PyExc_ValueError, "%s must not be negative or above 2**64 - 1, and is %R", name, given);
  throw Raised();
}

std::filesystem::path to_path(PyObject* given) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(given, &bytes) == 0) throw Raised();
  return view_of(Owned(bytes).get());
}

template <class Make>
PyObject* make_object(PyTypeObject* type, Make make) {
  std::unique_ptr<ScalableBloom> filter;
  unlocked([&] { filter = std::make_unique<ScalableBloom>(make()); });
  Owned self = own(PyType_GenericAlloc(type, 0));
  object_of(self.get()).filter = filter.release();
  if (filter_of(self.get()).options().key_form == seine::KeyForm::canonical) {
    const Owned urls = own(PyImport_ImportModule("seine._urls"));
    object_of(self.get()).line_key = own(PyObject_GetAttrString(urls.get(), "line_key")).release();
  }
  return self.release();
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  return guarded([&] {
    std::array<const char*, 5> names{"capacity", "error_rate", "seed", "canonical", nullptr};
    seine::FilterOptions options;
    PyObject* capacity = nullptr;
    PyObject* seed = nullptr;
    int canonical = 0;
    if (PyArg_ParseTupleAndKeywords(arguments, keywords, "|Od$Op:ScalableBloom",
                                    const_cast<char**>(names.data()), &capacity, &options.error_rate, &seed,
                                    &canonical) == 0) {
      throw Raised();
    }
    if (capacity != nullptr) options.capacity = to_count("capacity", capacity);
    if (seed != nullptr) options.seed = to_count("seed", seed);
    if (canonical != 0) options.key_form = seine::KeyForm::canonical;
    return make_object(type, [&] { return ScalableBloom(options); });
  });
}

void destroy(PyObject* self) {
  const Owned type(reinterpret_cast<PyObject*>(Py_TYPE(self)));
  delete &filter_of(self);
  Py_XDECREF(object_of(self).line_key);
  PyObject_Free(self);
}

PyObject* load(PyObject* type, PyObject* given) {
  return guarded([&] {
    const std::filesystem::path path = to_path(given);
    return make_object(reinterpret_cast<PyTypeObject*>(type), [&] { return ScalableBloom::load(path); });
  });
}

PyObject* save(PyObject* self, PyObject* given) {
  return guarded([&] {
    const std::filesystem::path path = to_path(given);
    unlocked([&] { filter_of(self).save(path); });
    return Py_NewRef(Py_None);
  });
}

PyObject* add(PyObject* self, PyObject* key) {
  ScalableBloom& filter = filter_of(self);
  return guarded([&] { return PyBool_FromLong(filter.insert(hash_of(self, key))); });
}

int contains(PyObject* self, PyObject* key) {
  const ScalableBloom& filter = filter_of(self);
  const PyObject* answer = guarded([&] { return filter.contains(hash_of(self, key)) ? Py_True : Py_False; });
  return answer == nullptr ? -1 : answer == Py_True;
}

PyObject* add_many(PyObject* self, PyObject* keys) {
  return answer_batch(self, keys,
                      [](auto& filter, auto& hashes, auto out) { filter.insert_many(hashes, out); });
}

PyObject* contains_many(PyObject* self, PyObject* keys) {
  return answer_batch(self, keys,
                      [](auto& filter, auto& hashes, auto out) { filter.contains_many(hashes, out); });
}

Py_ssize_t length(PyObject* self) { return static_cast<Py_ssize_t>(filter_of(self).stats().keys); }

PyObject* stats(PyObject* self, PyObject* /*none*/) {
  using Count = unsigned long long;
  const seine::FilterStats now = filter_of(self).stats();
  return Py_BuildValue("{sKsKsKsdsd}", "keys", Count{now.keys}, "layers", Count{now.layers}, "bytes",
                       Count{now.bytes}, "fill", now.fill, "error_rate", now.error_rate);
}

PyObject* is_canonical(PyObject* self, void* /*closure*/) {
  return PyBool_FromLong(object_of(self).line_key != nullptr);
}

PyObject* size_in_memory(PyObject* self, PyObject* /*none*/) {
  return PyLong_FromUnsignedLongLong(sizeof(Object) + filter_of(self).stats().bytes);
}

PyObject* describe(PyObject* self) {
  return guarded([&] {
    const Owned rate = own(PyFloat_FromDouble(filter_of(self).options().error_rate));
    const Py_ssize_t keys = length(self);
    return PyUnicode_FromFormat("<seine.ScalableBloom of %zd %s, error rate under %R>", keys,
                                keys == 1 ? "key" : "keys", rate.get());
  });
}

// A copy sent to another process would look shared, and let each process take the same key for new.
PyObject* refuse_to_pickle(PyObject* /*self*/, PyObject* /*none*/) {
  PyErr_SetString(PyExc_TypeError,
                  "a ScalableBloom cannot be pickled or copied. Use save() and load(), or share a filter "
                  "between processes through `seine serve`");
  return nullptr;
}

// What stands before "--" is the signature that `inspect` shows.
PyMethodDef methods[] = {
    {"add", add, METH_O,
     "add($self, key, /)\n--\n\nAdds the key, and tells whether it was new, in one step."},
    {"add_many", add_many, METH_O,
     "add_many($self, keys, /)\n--\n\nAdds the keys in order, and lists whether each was new.\n\n"
     "If a key is of a wrong type or the iterable raises, none is added."},
    {"contains_many", contains_many, METH_O,
     "contains_many($self, keys, /)\n--\n\nLists `key in self` for each of the keys."},
    {"stats", stats, METH_NOARGS,
     "stats($self, /)\n--\n\nA dict of keys, layers, bytes, fill and the present error_rate."},
    {"save", save, METH_O,
     "save($self, path, /)\n--\n\nReplaces the file in one step, and syncs it. Other threads may go on "
     "adding."},
    {"load", load, METH_O | METH_CLASS,
     "load($type, path, /)\n--\n\nReads a saved filter. Raises ValueError if the file is damaged."},
    {"__sizeof__", size_in_memory, METH_NOARGS, nullptr},
    {"__reduce__", refuse_to_pickle, METH_NOARGS, nullptr},
    {},
};

PyGetSetDef properties[] = {
    {"canonical", is_canonical, nullptr, "Whether a key that is a URL stands for its canonical form.",
     nullptr},
    {},
};

char manual[] =
    "ScalableBloom(capacity=1000000, error_rate=1e-06, *, seed=0, canonical=False)\n--\n\n"
    "A set of str and bytes that keeps a few bytes for each, and grows past `capacity` by itself.\n\n"
    "It never misses a key that it was given, and claims one that it was not with a chance under\n"
    "`error_rate`. Of any threads that add the same key, at most one is told that it is new.\n\n"
    "With `canonical`, all spellings of a URL are one key, as in `seine dedup`. A saved filter keeps that.";

PyType_Slot slots[] = {
    {Py_tp_doc, manual},
    {Py_tp_new, reinterpret_cast<void*>(create)},
    {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
    {Py_tp_repr, reinterpret_cast<void*>(describe)},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {Py_sq_contains, reinterpret_cast<void*>(contains)},
    {Py_sq_length, reinterpret_cast<void*>(length)},
    {},
};

PyType_Spec type_spec{"seine.ScalableBloom", sizeof(Object), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
                      slots};

PyModuleDef definition{PyModuleDef_HEAD_INIT, "seine._filters"};

}  // namespace

PyMODINIT_FUNC PyInit__filters() {
  return guarded([] {
    Owned module = own(PyModule_Create(&definition));
    const Owned type = own(PyType_FromSpec(&type_spec));
    if (PyModule_AddObjectRef(module.get(), "ScalableBloom", type.get()) != 0) throw Raised();
#ifdef Py_GIL_DISABLED
    PyUnstable_Module_SetGIL(module.get(), Py_MOD_GIL_NOT_USED);
#endif
    return module.release();
  });
}
