// From a key to its places in a table. Saved files depend on every constant here.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <seine/hash.hpp>

#include "table.hpp"

namespace seine::detail {

inline Hash128 hash_of(std::string_view key, std::uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(key.data(), key.size(), seed);
  return {hash.low64, hash.high64};
}

inline Hash128 hash_of(Hash128 key, std::uint64_t /*seed*/) { return key; }

__extension__ using Wide = unsigned __int128;

// Maps 64 random bits evenly onto [0, range).
inline std::uint64_t scale(std::uint64_t random, std::uint64_t range) {
  return static_cast<std::uint64_t>(Wide{random} * range >> 64);
}

// The nth of as many unrelated 64-bit values as a key needs. The shift drops the caller's 16 bits.
inline std::uint64_t draw(Hash128 key, std::uint64_t n) {
  const Wide product =
      Wide{key.low ^ (0x9E3779B97F4A7C15 * (n + 1))} * (key.high >> 16 ^ (0xD1B54A32D192ED03 * (n + 1)));
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

// The key's block in one part of a blocked table.
inline Word* block_of(const Table& table, Hash128 key, unsigned part) {
  return table.words + 8 * (part * table.blocks + scale(draw(key, 2 * part), table.blocks));
}

// A key uses 4 of its block's words, since an atomic write costs the same however many bits it sets.
// Each 16 bits of the picks choose between words `lane` and `lane + 4`, and a cell in each half of that word.
inline std::uint64_t picks_of(Hash128 key, unsigned part) { return draw(key, 2 * part + 1); }

inline constexpr unsigned lanes = 4;

inline unsigned word_of(std::uint64_t picks, unsigned lane) {
  return lane + static_cast<unsigned>(picks >> (16 * lane + 13) & 4);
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
