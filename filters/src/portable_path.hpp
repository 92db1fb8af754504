#pragma once

#include "table.hpp"

namespace seine::detail {

struct PortablePath {
  // Bit i is set if word i of the block lacks the bit that byte i of `picks` names.
  static unsigned missing(const Word* block, std::uint64_t picks) {
    unsigned missing = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; ++i) missing |= (~block[i].load() >> (picks >> 8 * i & 63) & 1) << i;
    return missing;
  }

  // Sets the bit, and tells whether it was clear.
  static bool flip(Word& word, unsigned bit) {
    const std::uint64_t mask = std::uint64_t{1} << bit;
    return (word.fetch_or(mask) & mask) == 0;
  }
};

}  // namespace seine::detail
