// The sizes and rates of a FreezingFilter's layers. The bits a key in these comments are at a rate of 1e-6.
#pragma once

#include <optional>
#include <span>

#include "table.hpp"

namespace seine::detail {

class FreezePlan {
 public:
  // Throws std::invalid_argument for options out of range.
  FreezePlan(const FilterOptions& options, unsigned shards);
  // Fewer than `wanted` under a memory limit that would leave each too few keys.
  static unsigned shards_for(const FilterOptions& options, unsigned wanted);

  // The layer that follows `live` in a filter of so many keys.
  std::optional<TableSpec> live_layer(std::uint64_t keys, std::span<const TableSpec> live) const;
  bool is_oversized(const TableSpec& live, std::uint64_t keys) const {
    return live.capacity > live_keys(keys);
  }

  double frozen_rate() const;
  struct ShardPlan {
    StaticShape shape;
    std::uint64_t capacity;
  };
  bool is_within_limit(std::uint64_t shard_keys) const { return least_capacity(shard_keys) <= shard_keys_; }
  // A shard for these keys, with room for more.
  ShardPlan shard(std::size_t index, std::uint64_t keys) const;

  // How many keys should gather in memory before they are written.
  std::uint64_t run_keys(std::uint64_t keys) const;
  // How many fit under the error rate and the memory limit: UINT64_MAX without a limit.
  std::uint64_t most_keys() const { return most_keys_; }

 private:
  static std::uint64_t least_capacity(std::uint64_t shard_keys) { return shard_keys + shard_keys / 50 + 1; }
  std::uint64_t live_keys(std::uint64_t keys) const;

  FilterOptions options_;
  unsigned shards_;
  std::uint64_t shard_bytes_ = 0;  // that the memory limit leaves to each
  std::uint64_t shard_keys_ = UINT64_MAX;
  std::uint64_t most_keys_ = UINT64_MAX;
};

}  // namespace seine::detail
