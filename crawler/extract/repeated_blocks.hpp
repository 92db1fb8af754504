// The blocks that many pages of one site have in their main content, such as a note on the author.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "crawler/extract/main_content.hpp"

namespace seine::extract {

// It learns from a sample of each site's pages, on one thread. Then any thread may call `remove_from`.
class RepeatedBlocks {
 public:
  static constexpr std::uint32_t pages_in_a_sample = 64;
  static constexpr std::uint32_t least_repeats = 3;
  // Past this it learns no more. Each takes about 35 bytes.
  static constexpr std::size_t most_blocks = 2'000'000;

  using Hashes = std::vector<std::uint64_t>;
  static Hashes hashes_of(std::string_view site, const Layout&, const KeptBlocks&);

  bool is_full() const { return counts_.size() >= most_blocks; }
  void add_page(std::string_view site, Hashes);
  void remove_from(std::string_view site, const Layout&, KeptBlocks&) const;

 private:
  std::uint32_t count_of(std::uint64_t hash) const;

  // The pages that have a block. It also counts each site's pages, and each distinct page.
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> counts_;
};

}  // namespace seine::extract
