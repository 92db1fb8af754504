// The mathematics of the filters, as pure functions. Those that take a number of keys and a rate throw
// std::invalid_argument for values that FilterOptions would not take.
#pragma once

#include <cstdint>

namespace seine {

// The textbook Bloom filter, whose hashes each pick any bit. It is here to compare with.
struct TextbookShape {
  std::uint64_t bits = 0;
  unsigned hashes = 0;
};

// bits = -keys ln(rate) / (ln 2)^2, rounded up; hashes = ln 2 bits / keys, rounded to the nearest.
TextbookShape textbook_shape(std::uint64_t keys, double error_rate);
double error_rate_of(const TextbookShape& shape, double keys);

// The layout of Bloom, CountingBloom and each layer of ScalableBloom: equal parts, each an array of
// 64-byte blocks. A key picks one block in each part, 2 of that block's 4 pairs of words, and 2 cells in
// each of those words.
struct BlockedShape {
  static constexpr unsigned max_parts = 8;

  std::uint64_t blocks = 0;  // in each part
  unsigned parts = 0;        // the cache lines that a key touches
  unsigned cell_bits = 1;    // 4 for counters

  unsigned hashes() const { return 8 * parts; }
  std::uint64_t bytes() const { return 64 * blocks * parts; }
  std::uint64_t cells() const { return bytes() / cell_bits * 8; }

  friend bool operator==(const BlockedShape&, const BlockedShape&) = default;
};

// Each part costs a cache miss, so this takes the fewest parts that come within a seventh of the least
// memory.
BlockedShape blocked_shape(std::uint64_t keys, double error_rate, unsigned cell_bits = 1);
// A ScalableBloom's first layer, which gets 15% of the whole rate.
BlockedShape first_layer_shape(std::uint64_t keys, double error_rate);
// The expected rate after `keys` distinct keys. It allows for the uneven load of the blocks.
double error_rate_of(const BlockedShape& shape, double keys);
// The most keys that keep the shape within the rate.
std::uint64_t capacity_of(const BlockedShape& shape, double error_rate);
// How many distinct keys it takes, on average, to put so many cells in use.
double keys_from_fill(const BlockedShape& shape, std::uint64_t cells_in_use);

// The layout of Cuckoo: a key's fingerprint lies in one of two buckets, each of whole 64-bit words.
struct CuckooShape {
  std::uint64_t buckets = 0;
  unsigned fingerprint_bits = 0;  // 8 to 64

  unsigned slots_per_word() const { return 64 / fingerprint_bits; }
  unsigned words_per_bucket() const { return (3 + slots_per_word()) / slots_per_word(); }  // 4 slots or more
  std::uint64_t slots() const { return buckets * words_per_bucket() * slots_per_word(); }
  std::uint64_t bytes() const { return 8 * buckets * words_per_bucket(); }
};

CuckooShape cuckoo_shape(std::uint64_t keys, double error_rate);
double error_rate_of(const CuckooShape& shape, double keys);

// The layout of StaticFilter: a key is stored as a bucket, in about two bits, and a remainder.
struct StaticShape {
  std::uint64_t buckets;
  unsigned remainder_bits;  // 0 to 64

  // Without the 60 or so that each of up to 256 shards adds.
  std::uint64_t bytes(std::uint64_t keys) const {
    return (buckets * 5 / 4 + keys * (remainder_bits + 1)) / 8;
  }
};

StaticShape static_shape(std::uint64_t keys, double error_rate);
double error_rate_of(const StaticShape& shape, double keys);

}  // namespace seine
