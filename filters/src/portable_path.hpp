#pragma once

#include "positions.hpp"

namespace seine::detail {

struct PortablePath {
  // Bit i is set if the key's word in lane i lacks one of its bits.
  static unsigned missing(const Word* block, std::uint64_t picks) {
    unsigned missing = 0;
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const std::uint64_t lacking = cells_of<1>(picks, lane) & ~block[word_of(picks, lane)].load();
      missing |= (lacking != 0 ? 1U : 0U) << lane;
    }
    return missing;
  }

  // Returns those of the bits that were clear.
  static std::uint64_t set(Word& word, std::uint64_t bits) { return bits & ~word.fetch_or(bits); }
};

}  // namespace seine::detail
