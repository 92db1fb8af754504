#include <sys/mman.h>

#include <array>
#include <boost/version.hpp>
#include <cstdlib>

#include "bench/filters/workload.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#if BOOST_VERSION >= 109000
#include <boost/bloom.hpp>
#include <boost/unordered/concurrent_flat_set.hpp>

namespace seine::bench {
namespace {

struct AlreadyHashed {
  using is_avalanching = std::true_type;
  std::size_t operator()(std::uint64_t hash) const { return hash; }
};

// Boost leaves huge pages to the caller. This shows what it does with them.
template <class T>
struct HugePages {
  using value_type = T;
  HugePages() = default;
  template <class Other>
  HugePages(const HugePages<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    constexpr std::size_t page = std::size_t{2} << 20;
    const std::size_t bytes = (count * sizeof(T) + page - 1) / page * page;
    void* memory = std::aligned_alloc(page, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t /*count*/) { std::free(memory); }
  bool operator==(const HugePages&) const = default;
};

using Hashes = std::array<std::uint64_t, batch_size>;

void hash_all(Batch batch, Hashes& hashes) {
  for (std::size_t i = 0; i < batch.size(); ++i) hashes[i] = XXH3_64bits(batch[i].data(), batch[i].size());
}

// A bulk test, then a bulk insert of the absent. Unlike insert_many, it misses repeats within a batch.
template <std::size_t blocks, class Block, class Allocator, bool single_calls = false>
Outcome run_bloom(const Workload& work) {
  boost::bloom::filter<std::uint64_t, blocks, Block, 0, AlreadyHashed, Allocator> filter(work.distinct,
                                                                                         error_rate);
  const std::uint64_t told_new = offer_all(work, 1, [&](Batch batch) {
    Hashes hashes;
    Hashes absent;
    std::size_t count = 0;
    if constexpr (single_calls) {
      for (const std::string_view key : batch) {
        const std::uint64_t hash = XXH3_64bits(key.data(), key.size());
        if (filter.may_contain(hash)) continue;
        filter.insert(hash);
        ++count;
      }
      return count;
    }
    hash_all(batch, hashes);
    filter.may_contain(hashes.begin(), hashes.begin() + batch.size(), [&](std::uint64_t hash, bool present) {
      absent[count] = hash;
      count += present ? 0 : 1;
    });
    filter.insert(absent.begin(), absent.begin() + count);
    return count;
  });
  return {told_new, filter.capacity() / 8};
}

template <std::size_t blocks, class Block>
void add_bloom(std::vector<Contestant>& peers, const std::string& block) {
  const std::string name = "Boost.Bloom " + std::to_string(blocks) + " x " + block;
  peers.push_back({name, run_bloom<blocks, Block, std::allocator<unsigned char>>});
  peers.push_back({name + ", huge pages", run_bloom<blocks, Block, HugePages<unsigned char>>});
  peers.push_back(
      {name + ", huge pages, single calls", run_bloom<blocks, Block, HugePages<unsigned char>, true>});
}

template <class Allocator>
Outcome run_set(const Workload& work) {
  boost::concurrent_flat_set<std::uint64_t, AlreadyHashed, std::equal_to<>, Allocator> set;
  const std::uint64_t told_new = offer_all(work, 2, [&](Batch batch) {
    Hashes hashes;
    hash_all(batch, hashes);
    return set.insert(hashes.begin(), hashes.begin() + batch.size());
  });
  // Each group of 15 slots also has 16 bytes of tags and 8 of lock.
  return {told_new, set.bucket_count() * 8 + set.bucket_count() / 15 * 24};
}

}  // namespace

std::vector<Contestant> boost_bloom_peers() {
  using boost::bloom::fast_multiblock32;
  using boost::bloom::fast_multiblock64;
  std::vector<Contestant> peers;
  add_bloom<1, fast_multiblock32<16>>(peers, "fast_multiblock32<16>");
  add_bloom<2, fast_multiblock32<8>>(peers, "fast_multiblock32<8>");
  add_bloom<1, fast_multiblock64<8>>(peers, "fast_multiblock64<8>");
  add_bloom<1, fast_multiblock64<16>>(peers, "fast_multiblock64<16>");
  add_bloom<2, fast_multiblock64<8>>(peers, "fast_multiblock64<8>");
  return peers;
}

std::vector<Contestant> hash_set_peers() {
  return {{"concurrent_flat_set, 2 threads", run_set<std::allocator<std::uint64_t>>},
          {"concurrent_flat_set, 2 threads, huge pages", run_set<HugePages<std::uint64_t>>}};
}

}  // namespace seine::bench

#else

std::vector<seine::bench::Contestant> seine::bench::boost_bloom_peers() { return {}; }
std::vector<seine::bench::Contestant> seine::bench::hash_set_peers() { return {}; }

#endif
