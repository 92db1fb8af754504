// How a partition whose rules have become wider gets the links of the pages that it has fetched before.
// These are for one thread at a time.
#pragma once

#include "frontier/partition/partition_state.hpp"

namespace seine {

// The fetched pages, as the archive has them.
class StoredPages {
 public:
  virtual ~StoredPages() = default;
  virtual bool may_have_links(const UrlRecord&) const = 0;
  // False if the archive does not have the page.
  virtual bool read_links(const UrlRecord&, LinkList&) = 0;
};

struct Rescanned {
  std::uint64_t pages = 0;     // that were read
  std::uint64_t accepted = 0;  // new URLs
  std::uint64_t requeued = 0;  // pages that have to be fetched again for their links
  std::uint64_t left_out = 0;  // pages that were neither
};

// Before the run takes a lease. If fetched pages may have links that the rules have come to allow since, it
// offers the links of all. The statistics of links then are those of a crawl that always had these rules.
Rescanned rescan_if_needed(PartitionState&, StoredPages&);
// During a run: the same for the pages to which it has since found a shorter way.
void rescan_shallower_pages(PartitionState&, StoredPages&);

}  // namespace seine
