// Sizing without the checks on its arguments: a late layer's rate is lower than any that a caller may ask
// for.
#pragma once

#include <optional>
#include <seine/sizing.hpp>

namespace seine::detail {

// Nothing if the table would be larger than any may be.
std::optional<BlockedShape> fit_keys(std::uint64_t keys, double error_rate, unsigned cell_bits);
// The shape of at most `bytes` (64 or more) that suits the rate, by the same rule.
BlockedShape fit_bytes(std::uint64_t bytes, double error_rate);

StaticShape fit_static(std::uint64_t keys, double error_rate);

[[noreturn]] void refuse_as_too_large(std::uint64_t keys, double error_rate);

}  // namespace seine::detail
