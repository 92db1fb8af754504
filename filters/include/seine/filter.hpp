// What all filters share. Make one through scalable_bloom.hpp, bloom.hpp, counting_bloom.hpp, cuckoo.hpp or
// static_filter.hpp.
//
// A filter is a set that keeps no keys. It never misses a key that it was given, and now and then
// claims one that it was not (a false positive). Any number of threads may call any methods of one
// filter at once, except to move or destroy it. A filter that was moved from may only be assigned to or
// destroyed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <seine/hash.hpp>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace seine {

namespace detail {
class Core;
}

// How a filter's keys were spelt. The library takes every key as it is given, and only keeps this note, so
// that each program that opens the file can spell its keys alike.
enum class KeyForm {
  unrecorded = 0,  // a file of the first release
  raw = 1,
  canonical = 2,  // a key that is a URL is in seine's canonical form
};

// "unrecorded", "raw" or "canonical".
std::string_view name_of(KeyForm form);

// A constructor throws std::invalid_argument for a value out of range, and OutOfMemory for a size that
// cannot be allocated. Both name the value.
struct FilterOptions {
  // How many keys the filter is sized for; in a ScalableBloom, its first layer. At least 1.
  std::uint64_t capacity = 1'000'000;
  // The false-positive rate to stay under: below 1, and at least 1e-20.
  double error_rate = 1e-6;
  // Keys given as bytes are hashed with this. It is saved with the filter.
  std::uint64_t seed = 0;
  // The most that `stats().bytes` may be, or 0 for no limit. A filter that would start larger is refused.
  std::uint64_t memory_limit = 0;
  // It is saved with the filter.
  KeyForm key_form = KeyForm::raw;
};

enum class FilterKind { scalable_bloom = 1, bloom = 2, counting_bloom = 3, cuckoo = 4, static_filter = 5 };

// "scalable", "bloom", "counting", "cuckoo" or "static".
std::string_view name_of(FilterKind kind);

struct FilterStats {
  std::uint64_t keys = 0;
  std::uint64_t layers = 0;
  std::uint64_t bytes = 0;
  double fill = 0;        // the share of bits, counters or slots in use, in the layers that take keys
  double error_rate = 0;  // the present one
};

struct LayerStats {
  std::uint64_t keys = 0;
  std::uint64_t capacity = 0;
  std::uint64_t bytes = 0;
  double fill = 0;
  double error_rate = 0;
  bool frozen = false;  // it is a static filter, and so always full
};

struct OutOfMemory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A file is cut short, damaged, no filter, of another kind or of a newer format. What the operating
// system refuses is a std::system_error instead.
struct BadFilterFile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A filter of any kind that only answers. Every filter is one.
class ReadOnlyFilter {
 public:
  // Maps a saved filter and reads only its header, so a file of any size answers at once. Each 64 KiB is
  // checked when a lookup first needs it: `contains` throws BadFilterFile rather than answer from
  // damaged bytes. `save` may replace the file meanwhile, but nothing may change it in place.
  static ReadOnlyFilter open(const std::filesystem::path& path);

  ReadOnlyFilter(ReadOnlyFilter&&) noexcept;
  ReadOnlyFilter& operator=(ReadOnlyFilter&&) noexcept;
  ~ReadOnlyFilter();

  // False means certainly absent. Lock-free.
  bool contains(std::string_view key) const;
  bool contains(Hash128 key) const;
  // Several times faster than single calls on a large filter. `results` must be at least as long as `keys`.
  void contains_many(std::span<const std::string_view> keys, std::span<bool> results) const;
  void contains_many(std::span<const Hash128> keys, std::span<bool> results) const;

  FilterKind kind() const;
  const FilterOptions& options() const;

  // These three scan nothing, and stay true however overfull the filter is. While other threads insert,
  // they lag by the calls under way.
  FilterStats stats() const;
  std::vector<LayerStats> layer_stats() const;  // oldest first
  double error_rate() const;                    // the chance that an absent key is claimed now

  // Replaces `path` in one step and syncs it: after a crash or a failure it holds the old filter or the
  // new one. Other threads may go on inserting; every insert that returned before this call is in the file.
  void save(const std::filesystem::path& path) const;

  // Checks now whatever `open` has left unchecked. A filter in memory has nothing to check.
  void verify() const;

 protected:
  explicit ReadOnlyFilter(std::unique_ptr<detail::Core> core);
  detail::Core& core() const { return *core_; }
  static const detail::Core& core_of(const ReadOnlyFilter& other) { return *other.core_; }

 private:
  std::unique_ptr<detail::Core> core_;
};

// A filter of any kind that takes keys. Each of those four types can be moved into one.
class Filter : public ReadOnlyFilter {
 public:
  Filter(FilterKind kind, const FilterOptions& options);
  // Reads and checks the whole file.
  static Filter load(const std::filesystem::path& path);

  // Adds the key, and tells whether it was absent, in one step. Of any threads that insert the same key,
  // at most one gets true.
  bool insert(std::string_view key);
  bool insert(Hash128 key);
  // The same as inserting in order, repeats within the batch included, and several times faster.
  void insert_many(std::span<const std::string_view> keys, std::span<bool> results);
  void insert_many(std::span<const Hash128> keys, std::span<bool> results);

  // Promises that only one thread at a time inserts or merges, which spares a Bloom or a ScalableBloom in
  // memory its atomic writes. Other threads may still look up and save. Call it while the filter is idle.
  void set_single_writer(bool promised);

 protected:
  // Loads a file that must be of this kind.
  Filter(FilterKind kind, const std::filesystem::path& path);
  explicit Filter(std::unique_ptr<detail::Core> core);
};

}  // namespace seine
