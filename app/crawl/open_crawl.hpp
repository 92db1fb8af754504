#pragma once

#include <memory>

#include "app/cluster/membership.hpp"
#include "app/crawl/console.hpp"
#include "app/crawl/process.hpp"
#include "app/crawl/settings.hpp"
#include "crawler/crawl_files.hpp"
#include "frontier/blocklist/blocklist.hpp"
#include "frontier/live_partition.hpp"

namespace seine {

// A crawl folder that this process writes, with its frontier running.
class OpenCrawl {
 public:
  // Makes the folder, or carries on in it. Throws WrongCall for settings that it cannot have.
  OpenCrawl(CrawlFolder, const CrawlSettings&, Console&);

  const CrawlFolder& folder() const { return folder_; }
  RunningFrontier& frontier() { return *frontier_; }
  // The same, with what only one machine can do. Null in a cluster.
  LivePartition* local() { return dynamic_cast<LivePartition*>(frontier_.get()); }
  Archive& archive() { return files_.archive(); }
  DiskWatch& disk() { return disk_; }

  void close();

 private:
  FrontierOptions frontier_options(const CrawlSettings&, Console&) const;
  std::unique_ptr<RunningFrontier> start(FrontierOptions);

  CrawlFolder folder_;
  SystemClock clock_;
  std::unique_ptr<Membership> membership_;  // one of these two
  std::unique_ptr<Store> store_;
  DiskWatch disk_;
  std::unique_ptr<Blocklist> blocklist_;
  CrawlFiles files_;
  std::unique_ptr<RunningFrontier> frontier_;
};

// A crawl folder that is only read, as of its last commit. It may be running.
// A node's folder stands for the whole crawl, which is read from Redis.
struct StoredCrawl {
  // Throws WrongCall if `dir` holds no crawl.
  explicit StoredCrawl(const std::string& dir);

  // Why the URL's page cannot be read from this folder. Empty if it can.
  std::string why_not_archived(const UrlRecord&) const;

  CrawlFolder folder;
  std::optional<NodeFile> node;
  WholeCrawl* cluster = nullptr;  // the store, in a node's folder
  std::unique_ptr<const Store> store;
  Summary summary;
};

// A stopped crawl, opened to change its state and fetch nothing. It keeps the settings of its last run.
class StoppedCrawl {
 public:
  // Throws WrongCall if `dir` holds no crawl, and std::runtime_error if it is running.
  StoppedCrawl(const std::string& dir, Partition::Start);

  Partition& partition() { return partition_; }

 private:
  SystemClock clock_;
  std::unique_ptr<Store> store_;
  Partition partition_;
};

// The hosts that a user typed, as the crawl names them. Throws WrongCall for one that it does not have.
std::vector<std::string> known_hosts(const StoredCrawl&, const std::vector<std::string>& typed);

}  // namespace seine
