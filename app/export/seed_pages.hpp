#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "app/export/url_records.hpp"

namespace seine {

// Counts each page for the seed from which it was first reached. Seeds whose redirects end at the same URL
// share one count. The pages of a sitemap that robots.txt names go to the seed that led to that site.
class SeedPages {
 public:
  SeedPages(const StoredCrawl& crawl, const UrlRecords& records)
      : records_(records), fingerprint_(crawl.manifest.seed) {}

  void add_seed(const RedirectChain&);
  // Once all seeds are added.
  void count();
  std::uint64_t pages_of(const RedirectChain& seed) const;

 private:
  Key root_of(Key fingerprint, const UrlRecord&);

  const UrlRecords& records_;
  Fingerprinter fingerprint_;
  boost::unordered_flat_map<Key, Key> ends_;             // of the seeds, and of their redirects
  boost::unordered_flat_map<Key, Key> roots_;            // a cache for the pages on the way to others
  boost::unordered_flat_map<Key, std::uint64_t> pages_;  // by root
};

}  // namespace seine
