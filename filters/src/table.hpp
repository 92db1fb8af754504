// The array behind a filter, or one layer or shard of it. It is also the unit of the file format.
#pragma once

#include <atomic>
#include <cstdint>
#include <seine/filter.hpp>
#include <seine/sizing.hpp>

#include "memory.hpp"

namespace seine::detail {

using Word = std::atomic<std::uint64_t>;
static_assert(Word::is_always_lock_free && sizeof(Word) == 8 && sizeof(void*) == 8);

// The second level can wait for several times as many lines at once as the first.
enum class Cache { first = 3, second = 1 };

template <Cache cache = Cache::second>
void prefetch_line(const void* address) {
  __builtin_prefetch(address, 0, static_cast<int>(cache));
  // GCC takes a function that only prefetches for one that does nothing, and removes the calls to it.
  asm volatile("");
}

struct TableSpec {
  std::uint64_t bytes = 0;
  std::uint64_t capacity = 0;
  std::uint32_t width = 0;    // a blocked layout's parts, or the bits of a fingerprint or a remainder
  bool last = true;           // false only for a layer that another may follow
  std::uint64_t buckets = 0;  // only in a static filter
};

struct Table {
  // Zeros in memory of its own.
  Table(FilterKind of_kind, const TableSpec& with_spec);
  // A view of a mapped file.
  Table(FilterKind of_kind, const TableSpec& with_spec, std::byte* mapped);

  BlockedShape blocked_shape() const;
  CuckooShape cuckoo_shape() const;
  StaticShape static_shape() const { return {spec.buckets, spec.width}; }
  std::uint64_t cells() const;
  std::uint64_t cells_in_use() const;
  // How many cells are in use in a copy of some of the words.
  std::uint64_t count_in_use(std::span<const std::uint64_t> copy) const;
  // The present rate, from the cells in use.
  double error_rate() const;
  LayerStats stats() const;
  void add_to_counts(std::int64_t more_keys, std::int64_t more_in_use) {
    keys.fetch_add(more_keys, std::memory_order_relaxed);
    in_use.fetch_add(more_in_use, std::memory_order_relaxed);
  }

  const FilterKind kind;
  const TableSpec spec;
  const Memory memory;
  Word* const words;
  const std::uint64_t blocks;  // in each part of a blocked layout

  // The counts have a cache line of their own, since every probe reads the fields above. They order
  // nothing, so all access to them is relaxed. They dip below zero if an erase is counted before its insert.
  alignas(64) std::atomic<std::int64_t> keys{0};
  std::atomic<std::int64_t> in_use{0};  // bits set, counters above zero or slots taken
  // `keys`, and the places that inserts under way hold in a layer that must not pass its capacity.
  std::atomic<std::uint64_t> reserved{0};

 private:
  mutable std::atomic<double> cached_rate_{0};
  mutable std::atomic<std::uint64_t> cached_check_{0};
};

}  // namespace seine::detail
