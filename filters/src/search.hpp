#pragma once

#include <cstdint>

namespace seine::detail {

// The first number in [low, high) that `holds`, which must then hold for all later ones; or else `high`.
template <class Predicate>
std::uint64_t first_where(std::uint64_t low, std::uint64_t high, Predicate holds) {
  while (low < high) {
    const std::uint64_t middle = low + (high - low) / 2;
    if (holds(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace seine::detail
