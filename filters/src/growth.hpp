// The sizes and rates of a ScalableBloom's layers.
#pragma once

#include <cstddef>
#include <optional>
#include <seine/filter.hpp>
#include <seine/sizing.hpp>

namespace seine::detail {

// Doubling from one key passes the largest table well before this.
inline constexpr std::size_t max_layers = 64;

struct LayerPlan {
  BlockedShape shape;
  std::uint64_t capacity = 0;
  bool last = false;  // it has taken the rest of the memory and of the rate, so none may follow
};

// Throws if the options are out of range, or the layer is over their memory limit.
LayerPlan plan_first_layer(const FilterOptions& options);
// The layer after `layers` others that take `bytes_used`, or nothing if none can be made.
std::optional<LayerPlan> plan_layer(const FilterOptions& options, std::size_t layers,
                                    std::uint64_t bytes_used);

}  // namespace seine::detail
