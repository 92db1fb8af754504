// The columns `seed`, `title` and `digest`, which every table of pages has.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <mutex>

#include "app/export/table_writer.hpp"
#include "app/export/url_records.hpp"
#include "crawler/warc/page_label.hpp"

namespace seine {

// Any thread may call it.
class PageColumns {
 public:
  PageColumns(const StoredCrawl& crawl, const UrlRecords& records) : crawl_(crawl), records_(records) {}

  static std::vector<std::string> after(std::vector<std::string> names,
                                        const std::vector<std::string>& last = {});
  void append_to(std::vector<TableWriter::Cell>& row, const UrlRecord&);

  // The seed from which the URL was first reached. For a sitemap that robots.txt names, it is the seed that
  // led to that site. Empty if the way back is lost.
  std::string seed_of(const std::string& url, Key via);
  PageLabel label_of(const UrlRecord&) const;

 private:
  // A seed, or else the first URL on the way back that has no record: a robots.txt.
  Key root_of(Key);
  void find_entrances();

  const StoredCrawl& crawl_;
  const UrlRecords& records_;
  std::mutex mutex_;  // guards the cache
  boost::unordered_flat_map<Key, Key> roots_;
  std::once_flag entrances_found_;
  // By each site's robots.txt: the depth, the length and the seed of the URL that is nearest to a seed.
  boost::unordered_flat_map<Key, std::tuple<std::uint32_t, std::size_t, Key>> entrances_;
};

}  // namespace seine
