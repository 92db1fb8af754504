#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <seine/hash.hpp>
#include <string_view>

namespace seine::blocklist {

// The 128-bit XXH3 of bytes that come in pieces.
class Checksum {
 public:
  Checksum() { XXH3_128bits_reset(&state_); }
  void add(std::string_view bytes) { XXH3_128bits_update(&state_, bytes.data(), bytes.size()); }
  Hash128 value() const {
    const XXH128_hash_t hash = XXH3_128bits_digest(&state_);
    return {hash.low64, hash.high64};
  }

 private:
  XXH3_state_t state_{};
};

}  // namespace seine::blocklist
