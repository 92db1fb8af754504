// The shards of a static filter, or of a frozen layer. One thread may replace them while others look up.
#pragma once

#include <array>
#include <atomic>

#include "core.hpp"
#include "shard.hpp"

namespace seine::detail {

class Shards {
 public:
  explicit Shards(Tables tables);
  Shards(const Shards&) = delete;
  Shards& operator=(const Shards&) = delete;
  ~Shards();

  unsigned count() const { return static_cast<unsigned>(slots_.size()); }
  // Sequentially consistent: the proof in freezing_filter.hpp rests on it.
  const Table& operator[](std::size_t index) const { return *slots_[index].load(); }
  // Returns the old one, which lookups may still be reading.
  std::unique_ptr<Table> replace(std::size_t index, std::unique_ptr<Table> shard);

  // These three read no shard.
  LayerStats stats() const;
  std::uint64_t allocated_bytes() const { return allocated_.load(std::memory_order_relaxed); }
  double error_rate() const { return rates_.load(std::memory_order_relaxed) / count(); }

 private:
  void add_to_totals(const Table& shard, int sign);

  std::vector<std::atomic<Table*>> slots_;
  // Sums over the shards. They order nothing.
  std::atomic<std::uint64_t> entries_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> allocated_ = 0;
  std::atomic<double> rates_ = 0;
};

// `Path` is as in probe.hpp.
template <class Path>
struct ShardProbe {
  // Each read needs the one before, so a group of keys takes each step together while memory answers.
  static void contains(const Shards& shards, std::span<const Hash128> keys, bool* results) {
    struct Lookup {
      Shard shard;
      std::uint64_t bucket;
      std::uint64_t remainder;
      std::uint64_t rank;
    };
    std::array<Lookup, 64> lookups;
    for (std::size_t first = 0; first < keys.size(); first += lookups.size()) {
      const auto group = std::span(lookups).first(std::min(lookups.size(), keys.size() - first));
      for (std::size_t i = 0; i < group.size(); ++i) {
        const ShardKey key(keys[first + i], shards.count());
        const Shard shard(shards[ShardKey::shard_of(keys[first + i], shards.count())]);
        group[i] = {shard, shard.bucket_of(key), shard.remainder_of(key), 0};
        prefetch_line(shard.index + group[i].bucket / buckets_per_block / 2);
      }
      for (const Lookup& it : group) {
        const std::uint64_t* start = it.shard.unary + it.shard.block_start(it.bucket) / 64;
        prefetch_line(start);
        prefetch_line(start + 1 + it.bucket % buckets_per_block / 32);
        prefetch_line(it.shard.remainders +
                      it.shard.likely_rank(it.bucket) * it.shard.shape.remainder_bits / 64);
      }
      for (Lookup& it : group) {
        it.rank = it.shard.template rank<Path>(it.bucket);
        const std::uint64_t* start = it.shard.remainders + it.rank * it.shard.shape.remainder_bits / 64;
        prefetch_line(start);
        prefetch_line(start + 2);
      }
      for (const Lookup& it : group) *results++ = it.shard.has(it.bucket, it.rank, it.remainder);
    }
  }

  // Moves the entries that the shard lacks to the front, gives each its rank, and returns their number.
  // An entry's `position` is its bucket, and its `bits` its remainder.
  static std::size_t keep_absent(const Shard& shard, std::span<ShardKey> entries, std::uint32_t* ranks) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      ranks[i] = static_cast<std::uint32_t>(shard.rank<Path>(entries[i].position));
      prefetch_line(shard.remainders + std::uint64_t{ranks[i]} * shard.shape.remainder_bits / 64);
    }
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const bool is_present = shard.has(entries[i].position, ranks[i], entries[i].bits);
      entries[kept] = entries[i];
      ranks[kept] = ranks[i];
      kept += is_present ? 0 : 1;
    }
    return kept;
  }
};

}  // namespace seine::detail
