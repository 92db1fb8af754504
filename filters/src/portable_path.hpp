#pragma once

#include <bit>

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

  // Where the first set bit lies after `skip` others. The word has one.
  static unsigned select(std::uint64_t word, unsigned skip) {
    unsigned at = 0;
    for (unsigned half = 32; half > 0; half /= 2) {
      const auto lower = static_cast<unsigned>(std::popcount(word >> at << (64 - half)));
      at += skip >= lower ? half : 0;
      skip -= skip >= lower ? lower : 0;
    }
    return at;
  }

  // For the only writer. Returns how many bits it has flipped. A reader that hears of the insert afterwards
  // sees them, through whatever told it.
  static unsigned set_alone(Word* block, std::uint64_t picks) {
    unsigned flips = 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      Word& word = block[word_of(picks, lane)];
      const std::uint64_t before = word.load(std::memory_order_relaxed);
      word.store(before | cells_of<1>(picks, lane), std::memory_order_relaxed);
      flips += std::popcount(cells_of<1>(picks, lane) & ~before);
    }
    return flips;
  }

  // Sets bits in two words, the first no later than the second. Returns what the words held before.
  static Pair set(Word* words, Pair bits) { return {words[0].fetch_or(bits[0]), words[1].fetch_or(bits[1])}; }
};

}  // namespace seine::detail
