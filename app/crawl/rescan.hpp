#pragma once

#include "app/console.hpp"
#include "crawler/crawl_files.hpp"
#include "crawler/page_reader.hpp"
#include "frontier/partition/rescan.hpp"

namespace seine {

// Gives a crawl whose rules have become wider the links of the pages that it has fetched before.
class Rescanner : StoredPages {
 public:
  Rescanner(PartitionState& partition, const CrawlFolder& folder, const PageReader& reader)
      : partition_(partition), archive_(folder.archive()), reader_(reader) {}

  // After the run's seeds are offered, and before it fetches. It tells the user what came of it.
  void scan_all_if_needed(Console&);
  // Whether that is due again, since an exclude or the blocklist has changed during the run.
  bool is_due() const {
    return partition_.locked([&] { return partition_.manifest.rescan != Rescan::none; });
  }
  // Now and then during the run, and before it is taken to have finished.
  void scan_shallower_pages() { rescan_shallower_pages(partition_, *this); }

 private:
  bool may_have_links(const UrlRecord& page) const override { return reader_.may_find_links(page); }
  bool read_links(const UrlRecord&, LinkList&) override;

  PartitionState& partition_;
  std::filesystem::path archive_;
  const PageReader& reader_;
  Console* progress_ = nullptr;  // while it scans all
  std::uint64_t pages_ = 0;
};

}  // namespace seine
