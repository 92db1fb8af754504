#include <seine/filters.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <seine/bloom.hpp>
#include <seine/counting_bloom.hpp>
#include <seine/cuckoo.hpp>
#include <seine/scalable_bloom.hpp>
#include <seine/static_filter.hpp>
#include <string>
#include <variant>

using namespace seine;

struct seine_filter {
  std::variant<ReadOnlyFilter, ScalableBloom, Bloom, CountingBloom, Cuckoo> held;
};

namespace {

struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Of fixed size, so that reporting a failure cannot fail.
thread_local std::array<char, 1024> last_error{};

seine_status fail(seine_status status, const std::exception& error) {
  std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
  return status;
}

template <class Action>
seine_status guarded(Action action) {
  try {
    action();
    return SEINE_OK;
  } catch (const std::invalid_argument& error) {
    return fail(SEINE_INVALID_ARGUMENT, error);
  } catch (const OutOfMemory& error) {
    return fail(SEINE_OUT_OF_MEMORY, error);
  } catch (const std::bad_alloc& error) {
    return fail(SEINE_OUT_OF_MEMORY, error);
  } catch (const BadFilterFile& error) {
    return fail(SEINE_BAD_FILE, error);
  } catch (const FilterFull& error) {
    return fail(SEINE_FULL, error);
  } catch (const Unsupported& error) {
    return fail(SEINE_UNSUPPORTED, error);
  } catch (const std::system_error& error) {
    const seine_status status = fail(SEINE_IO_ERROR, error);
    errno = error.code().value();
    return status;
  } catch (const std::exception& error) {
    return fail(SEINE_INTERNAL_ERROR, error);
  }
}

template <class T>
T* given(T* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(std::string(name) + " is null");
  return pointer;
}

std::string_view key_of(const void* data, std::size_t size) {
  return size == 0 ? "" : std::string_view(static_cast<const char*>(given(data, "key")), size);
}
std::string_view key_of(seine_key key) { return key_of(key.data, key.size); }
Hash128 key_of(seine_hash key) { return {key.low, key.high}; }

const ReadOnlyFilter& readable(const seine_filter* filter) {
  return std::visit(
      [](const ReadOnlyFilter& held) -> auto& { return held; }, given(filter, "filter")->held);
}

// Calls `action` with the filter, if that is of one of the types.
template <class... Types, class Handle, class Action>
void with(Handle* filter, const char* verb, Action action) {
  std::visit(
      [&]<class Held>(Held& held) {
        if constexpr ((std::is_base_of_v<Types, Held> || ...)) {
          action(held);
        } else {
          const std::string_view sort = filter->held.index() == 0 ? "read-only" : name_of(held.kind());
          throw Unsupported("a " + std::string(sort) + " filter cannot " + verb);
        }
      },
      given(filter, "filter")->held);
}

FilterOptions options_of(const seine_options* options) {
  return {given(options, "options")->capacity, options->error_rate, options->seed, options->memory_limit};
}

// `make` is given a null pointer of the kind's type.
template <class Make>
seine_filter* make_of_kind(int kind, Make make) {
  switch (kind) {
    case SEINE_SCALABLE_BLOOM:
      return new seine_filter{make(static_cast<ScalableBloom*>(nullptr))};
    case SEINE_BLOOM:
      return new seine_filter{make(static_cast<Bloom*>(nullptr))};
    case SEINE_COUNTING_BLOOM:
      return new seine_filter{make(static_cast<CountingBloom*>(nullptr))};
    case SEINE_CUCKOO:
      return new seine_filter{make(static_cast<Cuckoo*>(nullptr))};
    case SEINE_STATIC:
      throw std::invalid_argument("a static filter is made by seine_filter_build");
    default:
      throw std::invalid_argument(std::to_string(kind) + " is not a filter type");
  }
}

// Converts the keys a group at a time, and calls `action(keys, results)`. `done` counts those before the
// group.
template <class Key, class Action>
void in_groups(const Key* keys, std::size_t count, bool* results, std::size_t& done, Action action) {
  std::array<decltype(key_of(*keys)), 128> group;
  while (done < count) {
    const std::size_t size = std::min(group.size(), count - done);
    for (std::size_t i = 0; i < size; ++i) group[i] = key_of(given(keys, "keys")[done + i]);
    action(std::span(group).first(size), std::span(given(results, "the array of results") + done, size));
    done += size;
  }
}

template <class Key>
seine_status insert_all(seine_filter* filter, const Key* keys, size_t count, bool* is_new, size_t* taken) {
  std::size_t done = 0;
  const seine_status status = guarded([&] {
    try {
      with<Filter>(filter, "insert", [&](Filter& held) {
        in_groups(keys, count, is_new, done, [&](auto group, auto out) { held.insert_many(group, out); });
      });
    } catch (const FilterFull& full) {
      done += full.taken;
      throw;
    }
  });
  if (taken != nullptr) *taken = done;
  return status;
}

template <class Key>
seine_status look_up_all(const seine_filter* filter, const Key* keys, size_t count, bool* maybe) {
  return guarded([&] {
    const ReadOnlyFilter& held = readable(filter);
    std::size_t done = 0;
    in_groups(keys, count, maybe, done, [&](auto group, auto out) { held.contains_many(group, out); });
  });
}

template <class Key>
seine_status build_static(const seine_options* options, const Key* keys, size_t count,
                          seine_filter** filter) {
  return guarded([&] {
    *given(filter, "filter") = nullptr;
    std::vector<decltype(key_of(*keys))> list(count);
    for (std::size_t i = 0; i < count; ++i) list[i] = key_of(given(keys, "keys")[i]);
    *filter = new seine_filter{ReadOnlyFilter(StaticFilter(list, options_of(options)))};
  });
}

template <class Key>
seine_status erase_one(seine_filter* filter, Key key, bool* erased) {
  return guarded([&] {
    with<CountingBloom, Cuckoo>(filter, "erase", [&](auto& held) {
      const bool result = held.erase(key_of(key));
      if (erased != nullptr) *erased = result;
    });
  });
}

template <class Key>
seine_status count_one(const seine_filter* filter, Key key, unsigned* count) {
  return guarded([&] {
    with<CountingBloom, Cuckoo>(filter, "count",
                                [&](auto& held) { *given(count, "count") = held.count(key_of(key)); });
  });
}

}  // namespace

const char* seine_last_error() { return last_error.data(); }

seine_status seine_hash_key(const void* key, size_t size, uint64_t seed, seine_hash* hash) {
  return guarded([&] {
    const Hash128 result = hash_key(key_of(key, size), seed);
    *given(hash, "hash") = {result.low, result.high};
  });
}

seine_status seine_filter_create(const seine_options* options, seine_filter** filter) {
  return guarded([&] {
    *given(filter, "filter") = nullptr;
    *filter = make_of_kind(given(options, "options")->kind,
                           [&]<class Type>(Type*) { return Type(options_of(options)); });
  });
}

seine_status seine_filter_open_directory(const seine_options* options, const char* directory,
                                         seine_filter** filter) {
  return guarded([&] {
    *given(filter, "filter") = nullptr;
    if (given(options, "options")->kind != SEINE_SCALABLE_BLOOM)
      throw Unsupported("only a scalable filter can have a directory");
    *filter = new seine_filter{ScalableBloom(options_of(options), given(directory, "directory"))};
  });
}

seine_status seine_filter_build(const seine_options* options, const seine_key* keys, size_t count,
                                seine_filter** filter) {
  return build_static(options, keys, count, filter);
}

seine_status seine_filter_build_from_hashes(const seine_options* options, const seine_hash* keys,
                                            size_t count, seine_filter** filter) {
  return build_static(options, keys, count, filter);
}

seine_status seine_filter_load(const char* path, seine_filter** filter) {
  return guarded([&] {
    *given(filter, "filter") = nullptr;
    const auto kind = static_cast<int>(ReadOnlyFilter::open(given(path, "path")).kind());
    *filter = kind == SEINE_STATIC ? new seine_filter{ReadOnlyFilter(StaticFilter::load(path))}
                                   : make_of_kind(kind, [&]<class Type>(Type*) { return Type::load(path); });
  });
}

seine_status seine_filter_open(const char* path, seine_filter** filter) {
  return guarded([&] {
    *given(filter, "filter") = nullptr;
    *filter = new seine_filter{ReadOnlyFilter::open(given(path, "path"))};
  });
}

void seine_filter_free(seine_filter* filter) { delete filter; }

seine_status seine_filter_save(const seine_filter* filter, const char* path) {
  return guarded([&] { readable(filter).save(given(path, "path")); });
}

seine_status seine_filter_sync(seine_filter* filter) {
  return guarded([&] { with<ScalableBloom>(filter, "sync", [](ScalableBloom& held) { held.sync(); }); });
}

seine_status seine_filter_verify(const seine_filter* filter) {
  return guarded([&] { readable(filter).verify(); });
}

seine_status seine_filter_options(const seine_filter* filter, seine_options* options) {
  return guarded([&] {
    const FilterOptions& held = readable(filter).options();
    const auto kind = static_cast<int>(readable(filter).kind());
    *given(options, "options") = {kind, held.capacity, held.error_rate, held.seed, held.memory_limit};
  });
}

seine_status seine_filter_key_form(const seine_filter* filter, int* form) {
  return guarded([&] { *given(form, "form") = static_cast<int>(readable(filter).options().key_form); });
}

seine_status seine_filter_stats(const seine_filter* filter, seine_stats* stats) {
  return guarded([&] {
    const FilterStats now = readable(filter).stats();
    *given(stats, "stats") = {now.keys, now.layers, now.bytes, now.fill, now.error_rate};
  });
}

seine_status seine_filter_insert(seine_filter* filter, const void* key, size_t size, bool* is_new) {
  return guarded([&] {
    with<Filter>(filter, "insert", [&](Filter& held) {
      const bool result = held.insert(key_of(key, size));
      if (is_new != nullptr) *is_new = result;
    });
  });
}

seine_status seine_filter_contains(const seine_filter* filter, const void* key, size_t size, bool* maybe) {
  return guarded([&] { *given(maybe, "maybe") = readable(filter).contains(key_of(key, size)); });
}

seine_status seine_filter_insert_many(seine_filter* filter, const seine_key* keys, size_t count, bool* is_new,
                                      size_t* taken) {
  return insert_all(filter, keys, count, is_new, taken);
}

seine_status seine_filter_insert_hashes(seine_filter* filter, const seine_hash* keys, size_t count,
                                        bool* is_new, size_t* taken) {
  return insert_all(filter, keys, count, is_new, taken);
}

seine_status seine_filter_contains_many(const seine_filter* filter, const seine_key* keys, size_t count,
                                        bool* maybe) {
  return look_up_all(filter, keys, count, maybe);
}

seine_status seine_filter_contains_hashes(const seine_filter* filter, const seine_hash* keys, size_t count,
                                          bool* maybe) {
  return look_up_all(filter, keys, count, maybe);
}

seine_status seine_filter_erase(seine_filter* filter, const void* key, size_t size, bool* erased) {
  return erase_one(filter, seine_key{key, size}, erased);
}

seine_status seine_filter_erase_hash(seine_filter* filter, seine_hash key, bool* erased) {
  return erase_one(filter, key, erased);
}

seine_status seine_filter_count(const seine_filter* filter, const void* key, size_t size, unsigned* count) {
  return count_one(filter, seine_key{key, size}, count);
}

seine_status seine_filter_count_hash(const seine_filter* filter, seine_hash key, unsigned* count) {
  return count_one(filter, key, count);
}

seine_status seine_filter_merge(seine_filter* filter, const seine_filter* other) {
  return guarded([&] { with<Bloom>(filter, "merge", [&](Bloom& held) { held.merge(readable(other)); }); });
}
