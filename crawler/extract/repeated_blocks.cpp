#include "crawler/extract/repeated_blocks.hpp"

#include <numeric>
#include <seine/hash.hpp>

namespace seine::extract {
namespace {

std::uint64_t site_hash(std::string_view site) { return hash_key(site).low; }

// Labels such as "Parameters" or "Example" recur because they structure each page's own text.
bool is_label(const Block& block) { return block.words < 6 || is_heading(block.kind); }

}  // namespace

RepeatedBlocks::Hashes RepeatedBlocks::hashes_of(std::string_view site, const Layout& layout,
                                                 const KeptBlocks& kept) {
  constexpr std::size_t most_of_a_page = 1000;
  const std::uint64_t seed = site_hash(site);
  Hashes hashes;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] && layout.blocks[i].words > 0) hashes.push_back(hash_key(layout.blocks[i].text, seed).low);
  }
  // What repeats stands before or after a long text.
  if (hashes.size() > most_of_a_page)
    hashes.erase(hashes.begin() + most_of_a_page / 2, hashes.end() - most_of_a_page / 2);
  return hashes;
}

void RepeatedBlocks::add_page(std::string_view site, Hashes hashes) {
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  // One page under several URLs repeats nothing.
  if (hashes.empty() || ++counts_[std::accumulate(hashes.begin(), hashes.end(), std::uint64_t{1})] > 1)
    return;
  ++counts_[site_hash(site)];
  for (const std::uint64_t hash : hashes) ++counts_[hash];
}

std::uint32_t RepeatedBlocks::count_of(std::uint64_t hash) const {
  const auto found = counts_.find(hash);
  return found == counts_.end() ? 0 : found->second;
}

void RepeatedBlocks::remove_from(std::string_view site, const Layout& layout, KeptBlocks& kept) const {
  const std::uint64_t seed = site_hash(site);
  const std::uint32_t least = std::max(least_repeats, (count_of(seed) + 1) / 2);
  KeptBlocks own = kept;
  std::uint32_t words = 0;
  std::uint32_t own_words = 0;
  bool next_is_own = false;
  for (std::size_t i = kept.size(); i-- > 0;) {
    const Block& block = layout.blocks[i];
    if (!kept[i] || block.words == 0) continue;
    const bool repeats = block.kind != Tag::pre && count_of(hash_key(block.text, seed).low) >= least;
    own[i] = next_is_own = !repeats || (is_label(block) && next_is_own);
    words += block.words;
    own_words += own[i] ? block.words : 0;
  }
  // Otherwise the pages are variants of one text, which is their content.
  if (own_words * 5 >= words) kept = std::move(own);
}

}  // namespace seine::extract
