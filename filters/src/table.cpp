#include "table.hpp"

#include <algorithm>
#include <bit>

namespace seine::detail {
namespace {

std::uint64_t check_of(double rate, std::uint64_t used) {
  return std::bit_cast<std::uint64_t>(rate) ^ (used * 0x9E3779B97F4A7C15);
}

}  // namespace

Table::Table(FilterKind of_kind, const TableSpec& with_spec)
    : kind(of_kind),
      spec(with_spec),
      memory(Memory::zeroed(spec.bytes, spec.capacity)),
      words(reinterpret_cast<Word*>(memory.data())),
      blocks(spec.bytes / 64 / std::max(spec.width, 1U)) {}

Table::Table(FilterKind of_kind, const TableSpec& with_spec, std::byte* mapped)
    : kind(of_kind),
      spec(with_spec),
      words(reinterpret_cast<Word*>(mapped)),
      blocks(spec.bytes / 64 / std::max(spec.width, 1U)) {}

BlockedShape Table::blocked_shape() const {
  return {blocks, spec.width, kind == FilterKind::counting_bloom ? 4U : 1U};
}

CuckooShape Table::cuckoo_shape() const {
  return {spec.bytes / CuckooShape{1, spec.width}.bytes(), spec.width};
}

std::uint64_t Table::cells() const {
  return kind == FilterKind::cuckoo ? cuckoo_shape().slots() : blocked_shape().cells();
}

std::uint64_t Table::cells_in_use() const {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(0, in_use.load(std::memory_order_relaxed)));
}

double Table::error_rate() const {
  const std::uint64_t used = cells_in_use();
  if (kind == FilterKind::static_filter) return error_rate_of(static_shape(), static_cast<double>(used));
  // The two stores below may be seen apart, or mixed with another thread's. The second holds the rate's
  // bits mixed with its argument, so a pair that does not belong together is a miss.
  const double cached = cached_rate_.load(std::memory_order_relaxed);
  if (cached_check_.load(std::memory_order_relaxed) == check_of(cached, used)) return cached;

  // The count of keys would not do: an overfull filter takes new keys for repeats and does not count them.
  const double rate = kind == FilterKind::cuckoo
                          ? error_rate_of(cuckoo_shape(), static_cast<double>(used))
                          : error_rate_of(blocked_shape(), keys_from_fill(blocked_shape(), used));
  cached_rate_.store(rate, std::memory_order_relaxed);
  cached_check_.store(check_of(rate, used), std::memory_order_relaxed);
  return rate;
}

LayerStats Table::stats() const {
  const auto key_count = std::max<std::int64_t>(0, keys.load(std::memory_order_relaxed));
  const double fill = static_cast<double>(cells_in_use()) / static_cast<double>(cells());
  return {static_cast<std::uint64_t>(key_count), spec.capacity, spec.bytes, std::min(fill, 1.0),
          error_rate()};
}

std::uint64_t Table::count_in_use(std::span<const std::uint64_t> copy) const {
  const unsigned bits = kind == FilterKind::cuckoo ? spec.width : blocked_shape().cell_bits;
  std::uint64_t count = 0;
  if (bits == 1) {
    for (const std::uint64_t word : copy) count += std::popcount(word);
    return count;
  }
  const std::uint64_t cell = UINT64_MAX >> (64 - bits);
  for (const std::uint64_t word : copy) {
    for (unsigned shift = 0; shift + bits <= 64; shift += bits) count += (word >> shift & cell) != 0 ? 1 : 0;
  }
  return count;
}

}  // namespace seine::detail
