#pragma once

#include <memory>

#include "app/cluster/membership.hpp"
#include "app/console.hpp"
#include "app/crawl/process.hpp"
#include "app/crawl/rescan.hpp"
#include "app/settings/settings.hpp"
#include "crawler/crawl_files.hpp"
#include "frontier/admission/blocklist/blocklist.hpp"
#include "frontier/runtime/live_partition.hpp"

namespace seine {

// As the crawl's frontier takes them. The blocklist may be null.
FrontierOptions frontier_options(const CrawlSettings&, const Blocklist*, Console&);
// Null if the settings name none.
std::unique_ptr<Blocklist> open_blocklist(const CrawlSettings&, const CrawlFolder&, Console&);

// A crawl folder that this process writes, with its frontier running.
class OpenCrawl {
 public:
  // Makes the folder, or carries on in it. Throws UsageError for settings that it cannot have.
  OpenCrawl(CrawlFolder, const CrawlSettings&, Console&);

  const CrawlFolder& folder() const { return folder_; }
  RunningFrontier& frontier() { return *frontier_; }
  // The same, with what only one machine can do. Null in a cluster.
  LivePartition* local() { return dynamic_cast<LivePartition*>(frontier_.get()); }
  Archive& archive() { return files_.archive(); }
  CookieStore& cookies() { return files_.cookies(); }
  DiskWatch& disk() { return disk_; }
  // Null in a cluster.
  Rescanner* rescanner() { return rescanner_ ? &*rescanner_ : nullptr; }

  void close();

 private:
  std::unique_ptr<RunningFrontier> start(FrontierOptions);

  CrawlFolder folder_;
  SystemClock clock_;
  std::unique_ptr<Membership> membership_;  // one of these two
  std::unique_ptr<Store> store_;
  DiskWatch disk_;
  std::unique_ptr<Blocklist> blocklist_;
  CrawlFiles files_;
  std::unique_ptr<RunningFrontier> frontier_;
  const CrawlerOptions crawler_options_;
  const PageReader stored_page_reader_;
  std::optional<Rescanner> rescanner_;
};

}  // namespace seine
