#include "growth.hpp"

#include <algorithm>
#include <cmath>
#include <seine/scalable_bloom.hpp>

#include "blocked_sizing.hpp"
#include "checks.hpp"
#include "search.hpp"

namespace seine {
namespace {

// Each layer takes a share of the rate that those before it have left, so all together stay under the whole.
// Layers that add less than double are more, and take less each.
constexpr double doubled_layer_share = 0.15;
constexpr double later_layer_share = 0.075;
// The rest is a margin for chance.
constexpr double last_layer_share = 0.8;

// A filter below this size doubles, since each layer costs time and these cost little memory.
constexpr std::uint64_t doubling_bytes = 64 << 10;
// A larger one grows to this many times what a first layer would take for its keys: 59 bits a key at 1e-6.
constexpr double most_overhead = 1.52;
constexpr double least_growth = 0.25;

std::optional<detail::TableSpec> plan_without_limit(const FilterOptions& options,
                                                    std::span<const detail::TableSpec> layers,
                                                    std::uint64_t bytes_used, double unspent) {
  if (bytes_used < doubling_bytes) {
    const std::uint64_t capacity =
        layers.empty() ? options.capacity : std::max<std::uint64_t>(2 * layers.back().capacity, 1);
    const auto shape = detail::fit_keys(capacity, unspent * doubled_layer_share, 1);
    return shape ? std::optional(detail::spec_of(*shape, capacity)) : std::nullopt;
  }
  double keys = 0;
  for (const detail::TableSpec& layer : layers) keys += static_cast<double>(layer.capacity);
  constexpr std::uint64_t sample = 1'000'000;
  const double bytes_per_key =
      static_cast<double>(first_layer_shape(sample, options.error_rate).bytes()) / sample;
  const auto used = static_cast<double>(bytes_used);
  const double bytes = std::max(most_overhead * bytes_per_key * keys - used, least_growth * used);
  if (bytes > detail::max_table_bytes) return {};
  const BlockedShape shape =
      detail::fit_bytes(static_cast<std::uint64_t>(bytes), unspent * later_layer_share);
  return detail::spec_of(shape, capacity_of(shape, unspent * later_layer_share));
}

}  // namespace

namespace detail {

TableSpec spec_of(const BlockedShape& shape, std::uint64_t capacity, bool last) {
  return {shape.bytes(), capacity, shape.parts, last};
}

double unspent_rate(double error_rate, std::span<const TableSpec> layers) {
  for (const TableSpec& layer : layers) {
    const BlockedShape shape{layer.bytes / 64 / layer.width, layer.width};
    error_rate -= error_rate_of(shape, static_cast<double>(layer.capacity));
  }
  return error_rate;
}

std::optional<TableSpec> plan_layer(const FilterOptions& options, std::span<const TableSpec> layers) {
  const double unspent = unspent_rate(options.error_rate, layers);
  if (layers.size() >= max_layers || unspent <= 0) return {};
  std::uint64_t bytes_used = 0;
  for (const TableSpec& layer : layers) bytes_used += layer.bytes;
  const auto plan = plan_without_limit(options, layers, bytes_used, unspent);
  if (!plan || options.memory_limit == 0) return plan;

  // The last layer takes every key past the limit, so it must not be a small remnant: a layer that would
  // leave less than the filter's size takes everything instead.
  const std::uint64_t left = options.memory_limit - std::min(options.memory_limit, bytes_used);
  if (left >= bytes_used + 2 * plan->bytes) return plan;
  if (left < 64) return {};
  const BlockedShape rest = fit_bytes(left, unspent * last_layer_share);
  return spec_of(rest, capacity_of(rest, unspent * last_layer_share), true);
}

TableSpec plan_first_layer(const FilterOptions& options) {
  check_memory_limit(options, first_layer_shape(options.capacity, options.error_rate).bytes());
  return plan_layer(options, {}).value();
}

}  // namespace detail

BlockedShape first_layer_shape(std::uint64_t keys, double error_rate) {
  detail::check_sizing(keys, error_rate);
  const auto shape = detail::fit_keys(keys, error_rate * doubled_layer_share, 1);
  if (!shape) detail::refuse_as_too_large(keys, error_rate);
  return *shape;
}

std::uint64_t ScalableBloom::largest_capacity(std::uint64_t bytes, double error_rate) {
  detail::check_rate(error_rate);
  const auto too_many = [&](std::uint64_t keys) {
    const auto shape = detail::fit_keys(keys, error_rate * doubled_layer_share, 1);
    return !shape || shape->bytes() > bytes;
  };
  // At any rate a key takes more than two bits of the first layer.
  return detail::first_where(1, 4 * std::min(bytes, detail::max_table_bytes) + 1, too_many) - 1;
}

}  // namespace seine
