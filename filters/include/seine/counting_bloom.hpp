#pragma once

#include <seine/filter.hpp>

namespace seine {

// A Bloom filter of fixed size with a 4-bit counter in place of each bit, so that it can count and erase.
// Every insert counts, whatever it returns; `stats().keys` is inserts less erasures.
//
// Inserts, lookups, counting and erasing are all lock-free. A counter that reaches 15 stays there for
// good: its keys may linger after they are erased, but none goes missing.
class CountingBloom : public Filter {
 public:
  static constexpr unsigned max_count = 15;

  explicit CountingBloom(const FilterOptions& options = {}) : Filter(FilterKind::counting_bloom, options) {}
  static CountingBloom load(const std::filesystem::path& path) { return {FilterKind::counting_bloom, path}; }

  // Takes back one insert of the key. Returns false, and changes nothing, if the key is absent.
  // Erase only what was inserted: erasing a false positive lowers the counters of other keys, which may
  // then go missing.
  bool erase(std::string_view key) { return erase(hash_key(key, options().seed)); }
  bool erase(Hash128 key);

  // Inserts less erasures of the key. It may be too high, and is never too low, except that it stops at 15.
  unsigned count(std::string_view key) const { return count(hash_key(key, options().seed)); }
  unsigned count(Hash128 key) const;

 private:
  using Filter::Filter;
};

}  // namespace seine
