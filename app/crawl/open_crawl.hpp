#pragma once

#include <memory>

#include "app/cluster/membership.hpp"
#include "app/console.hpp"
#include "app/crawl/process.hpp"
#include "app/settings/settings.hpp"
#include "crawler/crawl_files.hpp"
#include "frontier/admission/blocklist/blocklist.hpp"
#include "server/http/live_crawl.hpp"

namespace seine {

// As the crawl's frontier takes them. The blocklist may be null.
FrontierOptions frontier_options(const CrawlSettings&, std::shared_ptr<const Blocklist>, Console&);
// Null if the settings name none.
std::shared_ptr<const Blocklist> open_blocklist(const CrawlSettings&, const CrawlFolder&, Console&);

// A crawl directory that this process writes, with its frontier running.
class OpenCrawl {
 public:
  // Creates the directory, or resumes in it. Throws UsageError for settings that it cannot have.
  OpenCrawl(CrawlFolder, const CrawlSettings&, Console&, NodeHooks = {});
  ~OpenCrawl();

  const CrawlFolder& folder() const { return folder_; }
  Runtime& frontier() { return frontier_; }
  Dispatcher& dispatcher() { return dispatcher_; }
  // Null on one machine.
  const ClusterReader* cluster() const { return membership_ ? &membership_->crawl() : nullptr; }
  // Tells this node's archive from the others'. 0 on one machine.
  std::uint32_t archive_id() const { return membership_ ? membership_->archive_id() : 0; }
  Archive& archive() { return files_.archive(); }
  CookieStore& cookies() { return files_.cookies(); }
  DiskWatch& disk() { return disk_; }
  Stats stats() const { return frontier_.reader().progress().stats; }
  // What the routes and the dashboard need.
  LiveCrawl live(RunControl&, const CrawlSettings&, RunKind);

  void close();

 private:
  Runtime& start(FrontierOptions);

  CrawlFolder folder_;
  SystemClock clock_;
  std::unique_ptr<Membership> membership_;  // one of these two
  std::unique_ptr<Store> store_;
  DiskWatch disk_;
  std::shared_ptr<const Blocklist> blocklist_;  // until the frontier has it
  CrawlFiles files_;
  std::unique_ptr<Node> node_;  // one of these two
  std::optional<Runtime> runtime_;
  Runtime& frontier_;
  Dispatcher dispatcher_;
};

}  // namespace seine
