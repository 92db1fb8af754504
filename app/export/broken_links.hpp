#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <string>

#include "app/export/url_records.hpp"

namespace seine {

// The broken URLs that something still links, each with the documents in which to fix the links. A URL
// whose redirects never end counts as broken.
class BrokenLinks {
 public:
  struct Source {
    std::string document;  // empty for a seed that nothing links
    std::string link;      // the URL that it names, which may redirect to the broken one
  };

  BrokenLinks(const StoredCrawl&, const UrlRecords&);

  // Pages come before sitemaps and feeds. None if the URL is not broken, or is no longer linked.
  std::vector<Source> sources_of(Key fingerprint) const;

 private:
  // A URL that is broken, or redirects to one that is.
  struct Link {
    std::string url;
    Key via;  // where it was first found
    Key broken;
  };
  struct Mention {
    Key document;
    const Link* link;
  };

  void find_links();
  void read_outlinks();
  void add_first_sources();
  bool every_page_has_outlinks() const;
  bool has_outlinks(Key document) const;
  UrlRecord document_at(Key) const;
  void consider(const Link&, Key document_key, const UrlRecord& document);

  const StoredCrawl& crawl_;
  const UrlRecords& records_;
  boost::unordered_flat_map<std::uint64_t, Link> links_;           // by what stands for them among outlinks
  boost::unordered_flat_map<Key, std::vector<Mention>> mentions_;  // by the broken URL
};

}  // namespace seine
