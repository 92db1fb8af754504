#include "freeze_plan.hpp"

#include <algorithm>
#include <cmath>

#include "blocked_sizing.hpp"
#include "checks.hpp"
#include "growth.hpp"
#include "shard.hpp"

namespace seine::detail {
namespace {

// The live layers share this much of the rate, which costs the frozen layer 0.2 bits a key. Each takes a
// part of what the others have left, so the bound holds however many wait to be frozen.
constexpr double live_share = 1.0 / 8;
constexpr double share_of_unspent = 1.0 / 3;

// A live layer takes about 42 bits for each of its own keys, and so 1.3 for each of the filter's. A smaller
// one would have the frozen layer copied more often.
constexpr std::uint64_t keys_per_live_key = 32;
constexpr std::uint64_t least_live_keys = 1024;

// Of a memory limit. The rest is for two live layers, the keys on their way to disk, and a freeze.
constexpr double frozen_share_of_limit = 0.8;
constexpr std::uint64_t least_memory_limit = 1024;

// A filter far below its capacity spends a few kilobytes to make almost no mistakes, as a Bloom filter does.
double tightened(double rate, std::uint64_t keys, const FilterOptions& options) {
  constexpr std::uint64_t most_capacity = 1'000'000;
  constexpr double least_rate = 1e-14;
  const double load =
      static_cast<double>(keys) / static_cast<double>(std::min(options.capacity, most_capacity));
  return std::min(rate, std::max(rate * load * load * load, least_rate));
}

}  // namespace

FreezePlan::FreezePlan(const FilterOptions& options, unsigned shards) : options_(options), shards_(shards) {
  check_sizing(options.capacity, options.error_rate);
  if (options.capacity > max_static_keys) refuse_as_too_large(options.capacity, options.error_rate);
  if (options.memory_limit == 0) return;
  if (options.memory_limit < least_memory_limit * shards) {
    throw std::invalid_argument("the memory limit of " + std::to_string(options.memory_limit) +
                                " bytes is below the " + std::to_string(least_memory_limit * shards) +
                                " that the filter needs");
  }
  const double bytes =
      static_cast<double>(std::min(options.memory_limit, max_table_bytes)) * frozen_share_of_limit;
  shard_bytes_ = static_cast<std::uint64_t>(bytes) / shards - sizeof(Table) - 8 * (ShardLayout::overread + 4);
  constexpr std::uint64_t sample = 1 << 12;
  shard_keys_ = shard_bytes_ * sample / fit_static(sample, frozen_rate()).bytes(sample);
  // Chance gives some shards more keys than others. Seven standard deviations fit in this margin.
  most_keys_ = shard_keys_ * shards * 93 / 100;
}

unsigned FreezePlan::shards_for(const FilterOptions& options, unsigned wanted) {
  constexpr std::uint64_t least_shard_bytes = 256 << 10;
  if (options.memory_limit == 0) return wanted;
  return static_cast<unsigned>(
      std::clamp<std::uint64_t>(options.memory_limit / least_shard_bytes, 1, wanted));
}

std::uint64_t FreezePlan::live_keys(std::uint64_t keys) const {
  const std::uint64_t wanted = std::max(std::max(keys, options_.capacity) / keys_per_live_key,
                                        std::min(options_.capacity, least_live_keys));
  return std::min(wanted, most_keys_ / keys_per_live_key + 1);
}

std::optional<TableSpec> FreezePlan::live_layer(std::uint64_t keys, std::span<const TableSpec> live) const {
  std::uint64_t capacity = live_keys(keys);
  // Layers grow while the freezing is behind, so that they stay few. Under a limit, inserts wait instead.
  if (live.size() >= (options_.memory_limit == 0 ? 2 : max_layers / 4)) {
    std::uint64_t waiting = 0;
    for (const TableSpec& layer : live) waiting += layer.capacity;
    capacity = std::max(capacity, waiting / 2);
  }
  const double rate = unspent_rate(options_.error_rate * live_share, live) * share_of_unspent;
  const auto shape = fit_keys(capacity, rate, 1);
  return shape ? std::optional(spec_of(*shape, capacity)) : std::nullopt;
}

double FreezePlan::frozen_rate() const { return options_.error_rate * (1 - live_share); }

FreezePlan::ShardPlan FreezePlan::shard(std::size_t index, std::uint64_t keys) const {
  // A shard doubles when it is full, which costs it 1.4 bits a key at first. Each does so at another size,
  // so the filter's memory and the work of rebuilding are both level.
  const double phase = static_cast<double>(index) / shards_;
  const auto least = static_cast<double>(least_capacity(keys));
  auto capacity = static_cast<std::uint64_t>(std::exp2(std::floor(std::log2(least) - phase) + 1 + phase)) + 1;
  if (is_within_limit(keys)) {
    capacity = std::min(capacity, shard_keys_);
    const double rate =
        options_.memory_limit > 0 ? frozen_rate() : tightened(frozen_rate(), capacity * shards_, options_);
    return {fit_static(capacity, rate), capacity};
  }

  // Past the memory limit, the remainders get shorter. Once none is left, a bucket has at most one entry.
  const std::uint64_t bits = 8 * shard_bytes_;
  if (4 * bits < 9 * capacity) return {{bits * 4 / 9, 0}, max_shard_keys};
  const auto width = static_cast<unsigned>(std::min<std::uint64_t>((4 * bits / capacity - 9) / 4, 64));
  return {{(bits - capacity * (width + 1)) * 4 / 5, width}, capacity};
}

std::uint64_t FreezePlan::run_keys(std::uint64_t keys) const {
  // That is half a bit a key. Reading a shard takes two system calls for each run, hence the floor.
  return std::max<std::uint64_t>(live_keys(keys) / 8, 64 * shards_);
}

}  // namespace seine::detail
