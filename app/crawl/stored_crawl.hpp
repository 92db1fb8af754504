// A crawl directory as the commands that fetch nothing see it.
#pragma once

#include <memory>

#include "app/cluster/node_file.hpp"
#include "frontier/partition/partition.hpp"

namespace seine {

// A crawl directory that is only read, as of its last commit. It may be running.
// A node's directory stands for the whole crawl, which is read from Redis.
struct StoredCrawl {
  // Throws UsageError if `dir` holds no crawl.
  explicit StoredCrawl(const std::string& dir);

  // Throws UsageError if it has only crawls of URLFrontier's interface, whose URLs are the client's texts.
  const StoredCrawl& with_pages() const;

  // A URL that a user typed, as this crawl stores it. Throws UsageError if it is none.
  std::string url_for(const std::string& typed) const;
  // Why the URL's page cannot be read from this directory. Empty if it can.
  std::string why_not_archived(const UrlRecord&) const;

  CrawlFolder folder;
  std::optional<NodeFile> node;
  ClusterReader* cluster = nullptr;  // the store, in a node's directory
  std::unique_ptr<const Store> store;
  Manifest manifest;
};

// The directory of the URLFrontier crawl with this id. Without an id it is `dir` itself, unless that has had
// no URL and holds exactly one such crawl. Throws UsageError if there is no such crawl.
std::string chosen_crawl(const std::string& dir, const std::string& id);

// A stopped crawl, opened to change its state and fetch nothing. It keeps the settings of its last run.
class StoppedCrawl {
 public:
  // Throws UsageError if `dir` holds no crawl, and std::runtime_error if it is running.
  StoppedCrawl(const std::string& dir, FilterStart);

  Partition& partition() { return partition_; }

 private:
  SystemClock clock_;
  std::unique_ptr<Store> store_;
  Partition partition_;
};

// The hosts that a user typed, as the crawl names them. Throws UsageError for one that it does not have.
std::vector<std::string> known_hosts(const StoredCrawl&, const std::vector<std::string>& typed);

}  // namespace seine
