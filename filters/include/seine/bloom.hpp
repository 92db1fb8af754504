#pragma once

#include <seine/filter.hpp>

namespace seine {

// A Bloom filter of fixed size: the fastest, when the number of keys is known.
//
// Inserts, lookups and merging are lock-free, with ScalableBloom's rule for threads that race. Past its
// capacity it goes on taking keys and misses none, and `error_rate()` says what that costs.
class Bloom : public Filter {
 public:
  explicit Bloom(const FilterOptions& options = {}) : Filter(FilterKind::bloom, options) {}
  static Bloom load(const std::filesystem::path& path) { return {FilterKind::bloom, path}; }

  // Adds every key of `other`, which must be a Bloom, in memory or opened, with the same capacity, rate,
  // seed and key form. Otherwise it throws std::invalid_argument and changes nothing. Shared keys cannot be
  // told apart, so `stats().keys` becomes an estimate.
  void merge(const ReadOnlyFilter& other);

  // How many distinct keys were offered, judged from the fill. Unlike `stats().keys`, which counts the
  // inserts that returned true, it includes those that an overfull filter took for repeats.
  std::uint64_t estimated_keys() const;

 private:
  using Filter::Filter;
};

}  // namespace seine
