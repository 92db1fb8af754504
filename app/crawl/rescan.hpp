#pragma once

#include "app/console.hpp"
#include "crawler/crawl_files.hpp"
#include "crawler/page_reader.hpp"
#include "frontier/runtime/partition.hpp"

namespace seine {

// Gives a crawl whose rules have become wider the links of the pages that it has fetched before.
class Rescanner {
 public:
  Rescanner(Partition& partition, const CrawlFolder& folder, const PageReader& reader)
      : partition_(partition), archive_(folder.archive()), reader_(reader) {}

  // After the run's seeds are offered, and before it fetches. It tells the user what came of it.
  void scan_all_if_needed(Console&);
  // Now and then during the run, and before it is taken to have finished.
  void scan_shallower_pages();

 private:
  bool read_links(const UrlRecord&, LinkList&) const;

  Partition& partition_;
  std::filesystem::path archive_;
  const PageReader& reader_;
};

}  // namespace seine
