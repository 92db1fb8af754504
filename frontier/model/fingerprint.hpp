#pragma once

#include <seine/hash.hpp>
#include <string_view>

#include "storage/key.hpp"

namespace seine {

// The store's key for a canonical URL, a host or a domain. For a URL it is the filter's hash too.
// The seed is random for each crawl, so that no site can prepare URLs that collide.
class Fingerprinter {
 public:
  explicit Fingerprinter(std::uint64_t seed) : seed_(seed) {}

  Key operator()(std::string_view text) const {
    const Hash128 hash = hash_key(text, seed_);
    return {hash.high, hash.low};
  }

 private:
  std::uint64_t seed_;
};

inline Hash128 filter_hash(Key fingerprint) { return {.low = fingerprint.low, .high = fingerprint.high}; }

}  // namespace seine
