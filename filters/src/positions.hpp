// From a key to its places in a table. Saved files depend on every constant here.
#pragma once

#include <array>
#include <cstdint>
#include <seine/hash.hpp>

#include "table.hpp"

namespace seine::detail {

__extension__ using Wide = unsigned __int128;

// Maps 64 random bits evenly onto [0, range).
inline std::uint64_t scale(std::uint64_t random, std::uint64_t range) {
  return static_cast<std::uint64_t>(Wide{random} * range >> 64);
}

// The nth of as many unrelated 64-bit values as a key needs. The shift drops the caller's 16 bits.
inline std::uint64_t draw(Hash128 key, std::uint64_t n) {
  const std::uint64_t one = key.low ^ (0x9E3779B97F4A7C15 * (n + 1));
  const std::uint64_t other = key.high >> 16 ^ (0xD1B54A32D192ED03 * (n + 1));
  return (one * other) ^ scale(one, other);
}

// Where in a part the key's block lies, as a share of 2^64.
inline std::uint64_t position_of(Hash128 key, unsigned part) { return draw(key, 2 * part); }

// The key's block in one part of a blocked table.
inline Word* block_of(const Table& table, Hash128 key, unsigned part) {
  return table.words + 8 * (part * table.blocks + scale(position_of(key, part), table.blocks));
}

// A key uses 4 of its block's words, as 2 aligned pairs: an atomic write costs the same however many bits it
// sets, and x86-64 can write a pair at once. Each 32 bits of the picks choose the block's lower or upper half
// for one pair, and each 16 bits a cell in each half of one word.
inline std::uint64_t picks_of(Hash128 key, unsigned part) { return draw(key, 2 * part + 1); }

struct Place {
  Word* block;
  std::uint64_t picks;
};

inline Place place_of(const Table& table, Hash128 key, unsigned part) {
  return {block_of(table, key, part), picks_of(key, part)};
}

inline constexpr unsigned lanes = 4;

using Lanes = std::array<std::uint64_t, lanes>;
using Pair = std::array<std::uint64_t, 2>;

inline unsigned word_of(std::uint64_t picks, unsigned lane) {
  return lane + static_cast<unsigned>(picks >> (32 * (lane / 2) + 29) & 4);
}

// The lowest bit of each of the two cells.
template <unsigned cell_bits>
std::uint64_t cells_of(std::uint64_t picks, unsigned lane) {
  constexpr unsigned place = 32 - cell_bits;
  const std::uint64_t low = std::uint64_t{1} << (picks >> 16 * lane & place);
  const std::uint64_t high = std::uint64_t{1} << 32 << (picks >> (16 * lane + 8) & place);
  return low | high;
}

}  // namespace seine::detail
