// Learns which pages are worth a browser, for `--render auto`.
//
// Pages form groups by their host, the shape of their path, and the scripts that they have. The first few of
// a group are rendered. If that adds links or text, so are the rest, until it has stopped doing so. Otherwise
// a sample is, which grows thinner. What scripts add to every page of a host, such as a cookie notice, counts
// only the first time.
//
// It remembers the latest hosts, for one run. To forget costs a few more samples. Safe from any thread.
#pragma once

#include <mutex>
#include <unordered_map>

#include "base/lru_cache.hpp"
#include "crawler/parse/html/page_traits.hpp"
#include "crawler/render/found_links.hpp"

namespace seine::render {

class RenderPolicy {
 public:
  // A first answer. `choose` has the last word, since the samples before this page may have ended by then.
  RenderReason suggest(UrlView, const html::PageTraits&);
  RenderReason choose(UrlView, const html::PageTraits&);
  // Call for each page that was rendered. `added` are the links that only its DOM has.
  void learn(UrlView, const html::PageTraits& response, const html::PageTraits& dom, const FoundLinks& added);

 private:
  struct Group {
    std::uint32_t rendered = 0;
    std::uint32_t gains = 0;
    std::uint32_t fruitless = 0;  // rendered in a row
    std::uint32_t skipped = 0;    // since the last sample
  };
  using Groups = std::unordered_map<std::uint64_t, Group>;

  Group& group_of(UrlView, const html::PageTraits&);
  static RenderReason judge(Group&, const html::PageTraits&);
  bool is_news(UrlView page, std::uint64_t feature);

  std::mutex mutex_;
  LruCache<Groups> hosts_{200'000};  // groups
  std::vector<std::uint32_t> added_ =
      std::vector<std::uint32_t>(1 << 18);  // hashes of what rendering has added
};

}  // namespace seine::render
