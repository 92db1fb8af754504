// Judges every link of a stored crawl's own pages, from its archive and its records alone.
#pragma once

#include "app/check/link_report.hpp"
#include "app/check/site_folder.hpp"
#include "app/crawl/stored_crawl.hpp"

namespace seine {

struct AuditOptions {
  bool was_for_check = false;  // the crawl was made for this check
  bool fragments = true;
  bool quiet = false;
  const SiteFolder* folder = nullptr;  // whose files are named by their paths
  std::vector<std::string> excludes;   // for fragments, which the crawl has not seen
};

// Throws Exit if no page of the site can be read.
LinkReport audit_links(const StoredCrawl&, const AuditOptions&);

}  // namespace seine
