#include "growth.hpp"

#include <algorithm>
#include <cmath>
#include <seine/scalable_bloom.hpp>

#include "blocked_sizing.hpp"
#include "checks.hpp"
#include "search.hpp"

namespace seine {
namespace {

// Layer i gets the rate P (1 - r) r^i, and all of these together are less than P.
constexpr double tightening = 0.85;
// The last layer under a memory limit gets this much of the rate that all later ones would have shared.
// The rest is a margin for chance.
constexpr double last_layer_share = 0.8;

double unspent_rate(double error_rate, std::size_t layers) {
  return error_rate * std::pow(tightening, static_cast<double>(layers));
}

double layer_rate(double error_rate, std::size_t layers) {
  return unspent_rate(error_rate, layers) * (1 - tightening);
}

}  // namespace

namespace detail {

std::optional<LayerPlan> plan_layer(const FilterOptions& options, std::size_t layers,
                                    std::uint64_t bytes_used) {
  if (layers >= max_layers || options.capacity > UINT64_MAX >> layers) return {};
  const std::uint64_t capacity = options.capacity << layers;
  const auto doubled = fit_keys(capacity, layer_rate(options.error_rate, layers), 1);
  if (!doubled) return {};
  if (options.memory_limit == 0) return LayerPlan{*doubled, capacity};

  // The last layer takes every key past the limit, so it must not be a small remnant: a layer that would
  // leave less than its own size takes everything instead.
  const std::uint64_t left = options.memory_limit - std::min(options.memory_limit, bytes_used);
  if (left >= 2 * doubled->bytes()) return LayerPlan{*doubled, capacity};
  if (left < 64) return {};
  const double rate = unspent_rate(options.error_rate, layers) * last_layer_share;
  const BlockedShape rest = fit_bytes(left, rate);
  return LayerPlan{rest, capacity_of(rest, rate), true};
}

LayerPlan plan_first_layer(const FilterOptions& options) {
  check_memory_limit(options, first_layer_shape(options.capacity, options.error_rate).bytes());
  return plan_layer(options, 0, 0).value();
}

}  // namespace detail

BlockedShape first_layer_shape(std::uint64_t keys, double error_rate) {
  detail::check_sizing(keys, error_rate);
  const auto shape = detail::fit_keys(keys, layer_rate(error_rate, 0), 1);
  if (!shape) detail::refuse_as_too_large(keys, error_rate);
  return *shape;
}

std::uint64_t ScalableBloom::largest_capacity(std::uint64_t bytes, double error_rate) {
  detail::check_rate(error_rate);
  const auto too_many = [&](std::uint64_t keys) {
    const auto shape = detail::fit_keys(keys, layer_rate(error_rate, 0), 1);
    return !shape || shape->bytes() > bytes;
  };
  // At any rate a key takes more than two bits of the first layer.
  return detail::first_where(1, 4 * std::min(bytes, detail::max_table_bytes) + 1, too_many) - 1;
}

}  // namespace seine
