// The filters' inner loops, compiled once for each instruction set. All set the same bits.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "layers.hpp"
#include "shards.hpp"

namespace seine::detail {

struct VectorPath {
  std::string_view name;
  bool (*insert)(Layers&, Hash128);
  bool (*contains)(const Layers&, Hash128);
  // These four leave out the layers below `first`.
  void (*insert_hashes)(Layers&, std::size_t first, std::uint64_t seed, std::span<const Hash128>, bool*);
  void (*insert_keys)(Layers&, std::size_t first, std::uint64_t seed, std::span<const std::string_view>,
                      bool*);
  void (*contains_hashes)(const Layers&, std::size_t first, std::uint64_t seed, std::span<const Hash128>,
                          bool*);
  void (*contains_keys)(const Layers&, std::size_t first, std::uint64_t seed,
                        std::span<const std::string_view>, bool*);
  void (*in_shards)(const Shards&, std::span<const Hash128>, bool*);
  std::size_t (*keep_absent)(const Shard&, std::span<ShardKey>, std::uint32_t*);
};

// Those that this processor has: the portable one first, the fastest last.
const std::vector<VectorPath>& vector_paths();

}  // namespace seine::detail
