#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "frontier/model/link.hpp"
#include "frontier/url/route.hpp"

namespace seine::render {

// Different URLs with their routes, in the order in which they were met.
class FoundLinks {
 public:
  static constexpr std::size_t most_links = 100'000;
  static constexpr std::size_t most_bytes = 16 << 20;

  struct Link {
    std::string url;
    LinkKind kind;
  };

  FoundLinks() = default;
  // Those of a document at this URL.
  FoundLinks(const LinkList& links, UrlView document) {
    const UrlView base = links.base.empty() ? document : UrlView(links.base);
    for (std::size_t i = 0; i < links.size(); ++i) add(links[i].text, links[i].kind, &base);
  }

  void add(std::string_view link, LinkKind kind, const UrlView* base = nullptr) {
    if (links_.size() == most_links || bytes_ > most_bytes) return;
    std::optional<std::string> url = canonical_url_with_route(link, base);
    if (!url || !urls_.insert(*url).second) return;
    bytes_ += url->size();
    links_.push_back({std::move(*url), kind});
  }

  bool has(const std::string& url) const { return urls_.contains(url); }
  std::size_t size() const { return links_.size(); }
  auto begin() const { return links_.begin(); }
  auto end() const { return links_.end(); }

 private:
  std::vector<Link> links_;
  std::unordered_set<std::string> urls_;
  std::size_t bytes_ = 0;
};

}  // namespace seine::render
