// seine._filters: ScalableBloom and StaticFilter for Python. It uses only CPython's stable ABI, so one wheel
// serves 3.10 and every later release, and no binding library is needed to build it.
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
#include <seine/static_filter.hpp>
#include <system_error>

namespace {

using seine::Hash128;
using seine::ReadOnlyFilter;
using seine::ScalableBloom;
using seine::StaticFilter;

// A smaller batch is done sooner than the interpreter's lock could change hands.
constexpr std::size_t least_unlocked_batch = 256;
constexpr std::size_t keys_between_signal_checks = 1 << 16;

// How a filter's keys are hashed.
struct Hashing {
  std::uint64_t seed;
  PyObject* line_key;  // seine._urls.line_key, if the keys are canonical
};

struct Object {
  PyObject base;
  ReadOnlyFilter* filter;  // owned, never null, and of the object's type
  Hashing hashing;         // owns its function
};

Object& object_of(PyObject* self) { return *reinterpret_cast<Object*>(self); }
template <class Type = ReadOnlyFilter>
Type& filter_of(PyObject* self) {
  return static_cast<Type&>(*object_of(self).filter);
}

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

Owned line_key_for(const seine::FilterOptions& options) {
  if (options.key_form != seine::KeyForm::canonical) return nullptr;
  return own(PyObject_GetAttrString(own(PyImport_ImportModule("seine._urls")).get(), "line_key"));
}

Hash128 hash_of(Hashing hashing, PyObject* key) {
  const auto [seed, line_key] = hashing;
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

std::vector<Hash128> hashes_of(Hashing hashing, PyObject* keys) {
  if (PyUnicode_Check(keys) || PyBytes_Check(keys)) refuse_type("a batch must be an iterable of keys", keys);
  std::vector<Hash128> hashes;
  if (PyList_Check(keys)) hashes.reserve(static_cast<std::size_t>(PyList_Size(keys)));
  const Owned iterator = own(PyObject_GetIter(keys));
  while (const Owned key{PyIter_Next(iterator.get())}) {
    hashes.push_back(hash_of(hashing, key.get()));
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

// The keys that went in before the filter failed count as seen, so their answers must get out.
[[noreturn]] void raise_with_results(const Owned& error, const Owned& results) {
  if (PyObject_SetAttrString(error.get(), "results", results.get()) == 0)
    PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error.get())), error.get());
  throw Raised();
}

// Every key is read before the first is added. Otherwise a bad one would leave those before it marked
// as seen, with nobody told that they were new.
template <class Probe>
PyObject* answer_batch(PyObject* self, PyObject* keys, Probe probe) {
  return guarded([&] {
    std::vector<Hash128> hashes = hashes_of(object_of(self).hashing, keys);
    const std::size_t count = hashes.size();
    const auto answers = std::make_unique<bool[]>(count);
    const auto work = [&] { probe(hashes, std::span(answers.get(), count)); };
    const auto results = [&] {
      hashes = std::vector<Hash128>();  // makes room for the list
      return list_of({answers.get(), count});
    };
    try {
      count < least_unlocked_batch ? work() : unlocked(work);
    } catch (const seine::OutOfMemory& error) {
      raise_with_results(own(PyObject_CallFunction(PyExc_MemoryError, "N", message_of(error))), results());
    } catch (const std::bad_alloc&) {
      raise_with_results(own(PyObject_CallNoArgs(PyExc_MemoryError)), results());
    } catch (const std::system_error& error) {
      raise_with_results(
          own(PyObject_CallFunction(PyExc_OSError, "iN", error.code().value(), message_of(error))),
          results());
    } catch (const seine::BadFilterFile& error) {
      raise_with_results(own(PyObject_CallFunction(PyExc_ValueError, "N", message_of(error))), results());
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
  std::unique_ptr<decltype(make())> filter;
  unlocked([&] { filter = std::make_unique<decltype(make())>(make()); });
  Owned line_key = line_key_for(filter->options());
  Owned self = own(PyType_GenericAlloc(type, 0));
  object_of(self.get()).hashing = {filter->options().seed, line_key.release()};
  object_of(self.get()).filter = filter.release();
  return self.release();
}

// What both constructors take beside their first argument.
struct Arguments {
  seine::FilterOptions options() const {
    return {.error_rate = error_rate,
            .seed = seed != nullptr ? to_count("seed", seed) : 0,
            .key_form = canonical != 0 ? seine::KeyForm::canonical : seine::KeyForm::raw};
  }

  double error_rate = seine::FilterOptions().error_rate;
  PyObject* seed = nullptr;
  int canonical = 0;
};

PyObject* create_bloom(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  return guarded([&] {
    std::array<const char*, 6> names{"capacity", "error_rate", "seed", "canonical", "directory", nullptr};
    Arguments given;
    PyObject* capacity = nullptr;
    PyObject* directory = Py_None;
    if (PyArg_ParseTupleAndKeywords(arguments, keywords, "|Od$OpO:ScalableBloom",
                                    const_cast<char**>(names.data()), &capacity, &given.error_rate,
                                    &given.seed, &given.canonical, &directory) == 0) {
      throw Raised();
    }
    seine::FilterOptions options = given.options();
    if (capacity != nullptr) options.capacity = to_count("capacity", capacity);
    if (directory == Py_None) return make_object(type, [&] { return ScalableBloom(options); });
    const std::filesystem::path path = to_path(directory);
    return make_object(type, [&] { return ScalableBloom(options, path); });
  });
}

PyObject* create_static(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  return guarded([&] {
    std::array<const char*, 5> names{"keys", "error_rate", "seed", "canonical", nullptr};
    Arguments given;
    PyObject* keys = nullptr;
    if (PyArg_ParseTupleAndKeywords(arguments, keywords, "O|d$Op:StaticFilter",
                                    const_cast<char**>(names.data()), &keys, &given.error_rate, &given.seed,
                                    &given.canonical) == 0) {
      throw Raised();
    }
    const seine::FilterOptions options = given.options();
    const std::vector<Hash128> hashes = hashes_of({options.seed, line_key_for(options).get()}, keys);
    return make_object(type, [&] { return StaticFilter(hashes, options); });
  });
}

template <class Type>
void destroy(PyObject* self) {
  unlocked([&] { delete &filter_of<Type>(self); });  // a filter with a directory saves itself
  const Owned type(reinterpret_cast<PyObject*>(Py_TYPE(self)));
  Py_XDECREF(object_of(self).hashing.line_key);
  PyObject_Free(self);
}

template <class Type>
PyObject* load(PyObject* type, PyObject* given) {
  return guarded([&] {
    const std::filesystem::path path = to_path(given);
    return make_object(reinterpret_cast<PyTypeObject*>(type), [&] { return Type::load(path); });
  });
}

PyObject* sync_directory(PyObject* self, PyObject* /*none*/) {
  return guarded([&] {
    unlocked([&] { filter_of<ScalableBloom>(self).sync(); });
    return Py_NewRef(Py_None);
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
  auto& filter = filter_of<ScalableBloom>(self);
  return guarded([&] { return PyBool_FromLong(filter.insert(hash_of(object_of(self).hashing, key))); });
}

int contains(PyObject* self, PyObject* key) {
  const ReadOnlyFilter& filter = filter_of(self);
  const PyObject* answer =
      guarded([&] { return filter.contains(hash_of(object_of(self).hashing, key)) ? Py_True : Py_False; });
  return answer == nullptr ? -1 : answer == Py_True;
}

PyObject* add_many(PyObject* self, PyObject* keys) {
  return answer_batch(
      self, keys, [=](auto& hashes, auto out) { filter_of<ScalableBloom>(self).insert_many(hashes, out); });
}

PyObject* contains_many(PyObject* self, PyObject* keys) {
  return answer_batch(self, keys,
                      [=](auto& hashes, auto out) { filter_of(self).contains_many(hashes, out); });
}

Py_ssize_t length(PyObject* self) { return static_cast<Py_ssize_t>(filter_of(self).stats().keys); }

PyObject* stats(PyObject* self, PyObject* /*none*/) {
  using Count = unsigned long long;
  const seine::FilterStats now = filter_of(self).stats();
  return Py_BuildValue("{sKsKsKsdsd}", "keys", Count{now.keys}, "layers", Count{now.layers}, "bytes",
                       Count{now.bytes}, "fill", now.fill, "error_rate", now.error_rate);
}

PyObject* is_canonical(PyObject* self, void* /*closure*/) {
  return PyBool_FromLong(object_of(self).hashing.line_key != nullptr);
}

PyObject* size_in_memory(PyObject* self, PyObject* /*none*/) {
  return PyLong_FromUnsignedLongLong(sizeof(Object) + filter_of(self).stats().bytes);
}

const char* type_name(PyObject* self) {
  return filter_of(self).kind() == seine::FilterKind::static_filter ? "StaticFilter" : "ScalableBloom";
}

PyObject* describe(PyObject* self) {
  return guarded([&] {
    const Owned rate = own(PyFloat_FromDouble(filter_of(self).options().error_rate));
    const Py_ssize_t keys = length(self);
    return PyUnicode_FromFormat("<seine.%s of %zd %s, error rate under %R>", type_name(self), keys,
                                keys == 1 ? "key" : "keys", rate.get());
  });
}

// A copy sent to another process would look shared, and let each process take the same key for new.
PyObject* refuse_to_pickle(PyObject* self, PyObject* /*none*/) {
  return PyErr_Format(PyExc_TypeError,
                      "a %s cannot be pickled or copied. Use save() and load(), or share a filter "
                      "between processes through `seine serve`",
                      type_name(self));
}

// What stands before "--" is the signature that `inspect` shows. A StaticFilter lacks the first three.
constexpr std::size_t methods_that_write = 3;
template <class Type>
PyMethodDef methods[] = {
    {"add", add, METH_O,
     "add($self, key, /)\n--\n\nAdds the key, and tells whether it was new, in one step."},
    {"add_many", add_many, METH_O,
     "add_many($self, keys, /)\n--\n\nAdds the keys in order, and lists whether each was new.\n\n"
     "If a key is of a wrong type or the iterable raises, none is added."},
    {"sync", sync_directory, METH_NOARGS,
     "sync($self, /)\n--\n\nWrites every key so far to the filter's directory, so that a crash cannot lose "
     "it."},
    {"contains_many", contains_many, METH_O,
     "contains_many($self, keys, /)\n--\n\nLists `key in self` for each of the keys."},
    {"stats", stats, METH_NOARGS,
     "stats($self, /)\n--\n\nA dict of keys, layers, bytes, fill and the present error_rate."},
    {"save", save, METH_O,
     "save($self, path, /)\n--\n\nReplaces the file in one step, and syncs it. Other threads may go on "
     "using the filter."},
    {"load", load<Type>, METH_O | METH_CLASS,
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

char bloom_manual[] =
    "ScalableBloom(capacity=1000000, error_rate=1e-06, *, seed=0, canonical=False, directory=None)\n--\n\n"
    "A set of str and bytes that keeps a few bytes for each, and grows past `capacity` by itself.\n\n"
    "It never misses a key that it has called new, and claims one that it was not given with a chance\n"
    "under `error_rate`. Of any threads that add the same key, at most one is told that it is new.\n\n"
    "With `canonical`, all spellings of a URL are one key, as in `seine dedup`. A saved filter keeps "
    "that.\n\n"
    "With a `directory`, it keeps a hash of each key there, needs about half the memory, and has the same\n"
    "keys when you open the directory again.";

char static_manual[] =
    "StaticFilter(keys, error_rate=1e-06, *, seed=0, canonical=False)\n--\n\n"
    "The smallest filter, for keys that are all known in advance. The options are those of ScalableBloom.";

template <class Type>
void add_type(PyObject* module, const char* name, char* manual, newfunc create, PyMethodDef* its_methods) {
  PyType_Slot slots[] = {
      {Py_tp_doc, manual},
      {Py_tp_new, reinterpret_cast<void*>(create)},
      {Py_tp_dealloc, reinterpret_cast<void*>(destroy<Type>)},
      {Py_tp_repr, reinterpret_cast<void*>(describe)},
      {Py_tp_methods, its_methods},
      {Py_tp_getset, properties},
      {Py_sq_contains, reinterpret_cast<void*>(contains)},
      {Py_sq_length, reinterpret_cast<void*>(length)},
      {},
  };
  PyType_Spec spec{name, sizeof(Object), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
  if (PyModule_AddType(module, reinterpret_cast<PyTypeObject*>(own(PyType_FromSpec(&spec)).get())) != 0)
    throw Raised();
}

PyModuleDef definition{PyModuleDef_HEAD_INIT, "seine._filters"};

}  // namespace

PyMODINIT_FUNC PyInit__filters() {
  return guarded([] {
    Owned module = own(PyModule_Create(&definition));
    add_type<ScalableBloom>(module.get(), "seine.ScalableBloom", bloom_manual, create_bloom,
                            methods<ScalableBloom>);
    add_type<StaticFilter>(module.get(), "seine.StaticFilter", static_manual, create_static,
                           methods<StaticFilter> + methods_that_write);
#ifdef Py_GIL_DISABLED
    PyUnstable_Module_SetGIL(module.get(), Py_MOD_GIL_NOT_USED);
#endif
    return module.release();
  });
}
