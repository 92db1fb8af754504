#define XXH_INLINE_ALL
#include <xxhash.h>

#include <seine/hash.hpp>

namespace seine {

// Inlined into the loops that call it, this runs out of registers and is slower.
[[gnu::flatten]] Hash128 hash_key(std::string_view key, std::uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(key.data(), key.size(), seed);
  return {hash.low64, hash.high64};
}

}  // namespace seine
