// One shard of a static filter: a set of short hashes in Elias-Fano coding, which never changes.
//
// A key has a bucket, and a remainder of `width` bits. The table has three arrays, each of whole words:
//
//   index        for every 128th bucket, the number of entries before it, in 32 bits
//   unary        for each bucket a 0 bit, and then a 1 bit for each of its entries
//   remainders   those of all entries, in the same order
//
// With about one bucket for each key, that takes 2.2 bits a key more than any filter must. A binary fuse
// filter takes about as many, but must be built anew to take one more key. This takes a batch in one copy.
//
// A lookup stays within the table whatever the table holds.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "positions.hpp"

namespace seine::detail {

inline constexpr unsigned max_shards = 256;
inline constexpr std::uint64_t max_shard_keys = UINT32_MAX;
inline constexpr std::uint64_t max_buckets = std::uint64_t{1} << 40;
inline constexpr std::uint64_t buckets_per_block = 128;

// A key, as a shard of any shape needs it. Its draws come after those of the widest Bloom layer.
struct ShardKey {
  ShardKey() = default;
  ShardKey(Hash128 key, unsigned shards) : position(draw(key, 16) * shards), bits(draw(key, 17)) {}
  static std::size_t shard_of(Hash128 key, unsigned shards) { return scale(draw(key, 16), shards); }
  friend auto operator<=>(const ShardKey&, const ShardKey&) = default;  // NOLINT(modernize-use-nullptr)

  std::uint64_t position;  // within its shard, as a share of 2^64
  std::uint64_t bits;      // the remainder is the lowest of these
};

// Where the arrays begin, in words.
struct ShardLayout {
  ShardLayout(const StaticShape& shape, std::uint64_t entries)
      : unary(((shape.buckets + buckets_per_block - 1) / buckets_per_block + 1) / 2),
        remainders(unary + (shape.buckets + entries) / 64 + 1),
        end(remainders + entries * shape.remainder_bits / 64 + overread) {}

  static constexpr std::uint64_t overread = 6;  // what a lookup may read past its last bit
  std::uint64_t unary;
  std::uint64_t remainders;
  std::uint64_t end;
};

// The 64 bits from bit `at` on.
inline std::uint64_t bits_at(const std::uint64_t* words, std::uint64_t at) {
  return words[at / 64] >> at % 64 | words[at / 64 + 1] << 1 << (63 - at % 64);
}

inline std::uint64_t lowest_bits(unsigned count) { return count == 0 ? 0 : UINT64_MAX >> (64 - count); }

// Reads a table of the static kind.
struct Shard {
  Shard() = default;
  explicit Shard(const Table& table)
      : shape(table.static_shape()),
        entries(static_cast<std::uint64_t>(table.keys.load(std::memory_order_relaxed))),
        index(reinterpret_cast<const std::uint64_t*>(table.words)),
        unary(index + ShardLayout(shape, entries).unary),
        remainders(index + ShardLayout(shape, entries).remainders) {}

  std::uint64_t bucket_of(ShardKey key) const { return scale(key.position, shape.buckets); }
  std::uint64_t remainder_of(ShardKey key) const { return key.bits & lowest_bits(shape.remainder_bits); }
  std::uint64_t entries_before(std::uint64_t block) const {
    return std::min(index[block / 2] >> 32 * (block % 2) & UINT32_MAX, entries);
  }
  // Where the block of this bucket begins in `unary`.
  std::uint64_t block_start(std::uint64_t bucket) const {
    return bucket - bucket % buckets_per_block + entries_before(bucket / buckets_per_block);
  }

  // A guess at `rank` from the index alone, to prefetch by.
  std::uint64_t likely_rank(std::uint64_t bucket) const {
    const std::uint64_t block = bucket / buckets_per_block;
    const std::uint64_t past = bucket % buckets_per_block;
    return (entries_before(block) * (buckets_per_block - past) + entries_before(block + 1) * past) /
           buckets_per_block;
  }

  // The number of entries before the bucket.
  template <class Path>
  std::uint64_t rank(std::uint64_t bucket) const {
    std::uint64_t at = block_start(bucket);
    auto skip = static_cast<unsigned>(bucket % buckets_per_block);
    // The bucket's 0 is nearly always within four words, and which of them has it is hard to predict.
#pragma GCC unroll 3
    for (int word = 0; word < 3; ++word) {
      const auto zeros = static_cast<unsigned>(std::popcount(~bits_at(unary, at)));
      const unsigned passed = skip >= zeros ? UINT32_MAX : 0;
      skip -= zeros & passed;
      at += 64 & passed;
    }
    for (; at < shape.buckets + entries; at += 64) {
      const std::uint64_t zeros = ~bits_at(unary, at);
      const auto count = static_cast<unsigned>(std::popcount(zeros));
      if (skip < count) return std::min(at + Path::select(zeros, skip) - bucket, entries);
      skip -= count;
    }
    return entries;
  }

  bool has(std::uint64_t bucket, std::uint64_t rank, std::uint64_t remainder) const {
    const std::uint64_t mask = lowest_bits(shape.remainder_bits);
    const auto matches = [&](std::uint64_t entry) {
      return (bits_at(remainders, entry * shape.remainder_bits) & mask) == remainder;
    };
    // Nine buckets in ten have at most two entries, and those take no branch.
    const std::uint64_t ones = bits_at(unary, bucket + rank + 1);
    const unsigned found = unsigned{matches(rank)} | unsigned{matches(rank + 1)} << 1;
    if ((ones & 7) != 7) return (found & ones & ~(ones + 1)) != 0;
    for (; rank < entries && (bits_at(unary, bucket + rank + 1) & 1) != 0; ++rank) {
      if (matches(rank)) return true;
    }
    return false;
  }

  StaticShape shape;
  std::uint64_t entries;
  const std::uint64_t* index;
  const std::uint64_t* unary;
  const std::uint64_t* remainders;
};

// These reorder and overwrite `keys`, which may have repeats. Throws OutOfMemory.
std::unique_ptr<Table> build_shard(const StaticShape&, std::uint64_t capacity, std::span<ShardKey> keys);
std::unique_ptr<Table> merge_shard(const Table& old, std::span<ShardKey> keys);

}  // namespace seine::detail
