#pragma once

#include <seine/filter.hpp>

namespace seine {

// A Bloom filter that grows, for when the number of keys is not known. It adds layers, each with a tighter
// rate than the last, so that the whole rate stays under `error_rate` at any size.
//
// Inserts and lookups are lock-free, growth included (apart from the allocator's own locks). Of any
// threads that insert the same key, at most one is told that it is new. None is told so if the key is a
// false positive, or if another key sets its deciding bit during the few nanoseconds of the insert.
// The second costs each layer, whatever its size, less than one key for each further thread that does
// nothing but insert.
//
// With a `memory_limit`, the last layer takes all the memory that is left. When that is full the filter
// goes on taking keys and still misses none, but `room()` is 0 and `error_rate()` rises past the bound.
// If a new layer cannot be allocated, the insert throws OutOfMemory and the filter stays usable.
class ScalableBloom : public Filter {
 public:
  explicit ScalableBloom(const FilterOptions& options = {}) : Filter(FilterKind::scalable_bloom, options) {}
  static ScalableBloom load(const std::filesystem::path& path) { return {path, FilterKind::scalable_bloom}; }

  // Keeps the hash of every new key in `directory`, and opens what an earlier filter has kept there. A
  // thread of its own then freezes each full layer, which about halves the memory. No insert or lookup
  // waits for that, unless the memory limit is passed. It differs from a filter in memory in three ways:
  //
  // - A key that was mistaken for a repeat is not kept, so it may later be absent, and then new.
  // - If the directory cannot be written, inserts throw that error and add nothing, until a `sync` succeeds.
  //   If the disk fails to sync, the directory has to be opened again.
  // - `save` writes a StaticFilter.
  //
  // Throws std::invalid_argument if the directory has another seed or key form, or holds other files;
  // BadFilterFile if its hashes are damaged; and std::system_error if another filter has it open.
  ScalableBloom(const FilterOptions& options, const std::filesystem::path& directory);

  // Returns once the full layers are frozen, and the directory would give back every key so far, even after
  // a power cut. The destructor does the same, but cannot report a failure. Without a directory it does
  // nothing.
  void sync();

  // How many more keys fit under the bound: UINT64_MAX with no memory limit, 0 at the limit.
  std::uint64_t room() const;

  // The largest `capacity` that a `memory_limit` of `bytes` allows at this rate, or 0 if there is none.
  static std::uint64_t largest_capacity(std::uint64_t bytes, double error_rate);

 private:
  ScalableBloom(const std::filesystem::path& path, FilterKind of_kind) : Filter(of_kind, path) {}
};

}  // namespace seine
