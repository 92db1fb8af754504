#include "app/export/seed_pages.hpp"

#include <tuple>

namespace seine {

void SeedPages::add_seed(const RedirectChain& seed) {
  for (const Key hop : seed.passed) ends_.emplace(hop, seed.passed.back());
}

void SeedPages::count() {
  // By each site's robots.txt: the depth, the length and the root of the URL that is nearest to a seed.
  boost::unordered_flat_map<Key, std::tuple<std::uint32_t, std::size_t, Key>> entrances;
  records_.for_each([&](Key key, const UrlRecord& url) {
    if (url.url.empty()) return;
    const Key root = root_of(key, url);
    if (has_page(url) && !url.sitemap) ++pages_[root];
    if (!ends_.contains(root)) return;
    const std::tuple entrance(url.depth, url.url.size(), root);
    const Key robots = fingerprint_(std::string(UrlView(url.url).origin()) + "/robots.txt");
    auto& nearest = entrances.try_emplace(robots, entrance).first->second;
    nearest = std::min(nearest, entrance);
  });
  for (const auto& [robots, entrance] : entrances) {
    const auto found = pages_.find(robots);
    if (found == pages_.end() || ends_.contains(robots)) continue;
    const std::uint64_t from_sitemaps = found->second;
    pages_[std::get<Key>(entrance)] += from_sitemaps;
  }
}

std::uint64_t SeedPages::pages_of(const RedirectChain& seed) const {
  const auto found = pages_.find(seed.passed.back());
  return found == pages_.end() ? 0 : found->second;
}

// The end of a seed's redirects, or else the first URL on the way back that has no record: a robots.txt.
Key SeedPages::root_of(Key fingerprint, const UrlRecord& url) {
  if (const auto end = ends_.find(fingerprint); end != ends_.end()) return end->second;
  constexpr std::size_t most_cached = 4'000'000;
  if (roots_.size() > most_cached) roots_.clear();

  std::vector<Key> way;
  const auto walk_back = [&] {
    for (Key at = url.via;;) {
      if (const auto end = ends_.find(at); end != ends_.end()) return end->second;
      // It is entered before its root is known, so that a way in a circle ends too.
      if (const auto [known, is_new] = roots_.try_emplace(at, at); !is_new) return known->second;
      way.push_back(at);
      const auto page = records_.find(at);
      if (!page) return at;
      at = page->via;
    }
  };
  const Key root = walk_back();
  for (const Key page : way) roots_[page] = root;
  return root;
}

}  // namespace seine
