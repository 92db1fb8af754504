// The one hash that every filter works from.
#pragma once

#include <cstdint>
#include <string_view>

namespace seine {

// A key, hashed. One made elsewhere will do if its bits are well mixed (SHA-1, MurmurHash3).
//
// No filter looks at the low 16 bits of `high`. They are the caller's, to sample or partition keys
// independently of which ones collide. Two hashes that differ only there are the same key.
struct Hash128 {
  std::uint64_t low;
  std::uint64_t high;

  friend bool operator==(const Hash128&, const Hash128&) = default;
};

// XXH3, 128 bits. It is not cryptographic: where strangers choose the keys, use a secret, random seed.
Hash128 hash_key(std::string_view key, std::uint64_t seed = 0);

}  // namespace seine
