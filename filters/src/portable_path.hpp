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

  static Lanes bits(std::uint64_t picks) {
    return {cells_of<1>(picks, 0), cells_of<1>(picks, 1), cells_of<1>(picks, 2), cells_of<1>(picks, 3)};
  }

  // Sets bits in two words, the first no later than the second. Returns what the words held before.
  static Pair set(Word* words, Pair bits) { return {words[0].fetch_or(bits[0]), words[1].fetch_or(bits[1])}; }
};

}  // namespace seine::detail
