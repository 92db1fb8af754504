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

// Byte i picks the key's cell in word i of that block.
inline std::uint64_t picks_of(Hash128 key, unsigned part) { return draw(key, 2 * part + 1); }

}  // namespace seine::detail
