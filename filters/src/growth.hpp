// The sizes and rates of a ScalableBloom's layers.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "table.hpp"

namespace seine::detail {

// Growing from one key passes a trillion before this.
inline constexpr std::size_t max_layers = 64;

TableSpec spec_of(const BlockedShape& shape, std::uint64_t capacity, bool last = false);
// What is left of a rate once the layers are full.
double unspent_rate(double error_rate, std::span<const TableSpec> layers);

// Throws if the options are out of range, or the layer is over their memory limit.
TableSpec plan_first_layer(const FilterOptions& options);
// The layer after these, or nothing if none can be made. The last takes the rest of the memory and the rate.
std::optional<TableSpec> plan_layer(const FilterOptions& options, std::span<const TableSpec> layers);

}  // namespace seine::detail
