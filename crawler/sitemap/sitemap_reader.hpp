#pragma once

#include <algorithm>
#include <string_view>

#include "crawler/sitemap/sitemap.hpp"
#include "frontier/ascii.hpp"

namespace seine {

inline bool is_absolute_link(std::string_view text) {
  return ascii::starts_with(text, "http://") || ascii::starts_with(text, "https://");
}

// What has been read of a sitemap, and the worst that has happened on the way.
class SitemapFindings {
 public:
  explicit SitemapFindings(LinkList& links) : links_(links) {}

  void add(std::string_view text, LinkKind kind) {
    if (text.size() > max_sitemap_link_bytes) return note(SitemapResult::damaged);
    text = ascii::trim(text);
    if (text.empty()) return;
    if (links_.size() == max_sitemap_links) return note(SitemapResult::too_many_links);
    links_.add(text, kind);
  }
  void note(SitemapResult result) { result_ = std::max(result_, result); }

  SitemapResult result() const { return result_; }
  bool past_a_limit() const { return result_ >= SitemapResult::too_large; }
  bool empty() const { return links_.empty(); }

 private:
  LinkList& links_;
  SitemapResult result_ = SitemapResult::whole;
};

// Reads one form of sitemap from UTF-8 text that comes in pieces.
class SitemapReader {
 public:
  virtual ~SitemapReader() = default;
  // Returns how much of `text` it took. The rest is offered again, in front of the next piece.
  virtual std::size_t read(std::string_view text) = 0;
  // The sitemap is known to end with `rest`.
  virtual void finish(std::string_view rest) = 0;
};

}  // namespace seine
