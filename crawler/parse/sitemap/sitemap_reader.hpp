#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>
#include <string_view>

#include "base/ascii.hpp"
#include "crawler/parse/sitemap/sitemap.hpp"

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
  // A page in another language. Each entry names all its languages, so most are repeats.
  void add_alternate(std::string_view text) {
    text = ascii::trim(text);
    if (text.empty() || text.size() > max_sitemap_link_bytes || alternates_.size() > max_sitemap_links)
      return;
    if (alternate_hashes_.insert(hash_of(text)).second) alternates_.add(text, LinkKind::page);
  }
  // They come last, so that the limit on links leaves the entries whole.
  SitemapResult finish() {
    for (std::size_t i = 0; i < links_.size() && !alternates_.empty(); ++i)
      alternate_hashes_.erase(hash_of(links_[i].text));
    for (std::size_t i = 0; i < alternates_.size(); ++i) {
      if (alternate_hashes_.contains(hash_of(alternates_[i].text))) add(alternates_[i].text, LinkKind::page);
    }
    return result_;
  }
  void note(SitemapResult result) { result_ = std::max(result_, result); }

  bool past_a_limit() const { return result_ >= SitemapResult::too_large; }
  bool empty() const { return links_.empty(); }
  std::size_t size() const { return links_.size(); }
  void set_modified(std::size_t index, Time time) { links_.set_modified(index, time); }

  bool is_feed = false;

 private:
  static std::size_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

  LinkList& links_;
  LinkList alternates_;
  boost::unordered_flat_set<std::size_t> alternate_hashes_;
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

// Looks for the root element of a sitemap or a feed in the start of a document, past any junk.
// If there is one, takes all before it from `text` and returns a reader for the rest; else null.
std::unique_ptr<SitemapReader> open_xml_sitemap(std::string_view& text, SitemapFindings& findings);

}  // namespace seine
