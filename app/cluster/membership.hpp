#pragma once

#include <memory>

#include "app/cluster/node_file.hpp"
#include "app/console.hpp"
#include "app/settings/settings.hpp"
#include "base/clock.hpp"
#include "base/folder_lock.hpp"

namespace seine {

class Node;

std::string machine_name();

// A crawl directory's place in a crawl on Redis.
class Membership {
 public:
  // Records the crawl if it is new, and creates the directory. Throws UsageError, before either, if the
  // directory or the settings do not fit the crawl.
  Membership(CrawlFolder, const CrawlSettings&, Console&);
  ~Membership();

  // Once. The result borrows this and the files.
  std::unique_ptr<Node> start_node(FrontierOptions, CrawlFiles&);
  const ClusterReader& crawl() const { return *crawl_; }
  std::uint32_t archive_id() const { return file_.archive; }

 private:
  const CrawlFolder folder_;
  const Duration lease_;
  NodeFile file_;
  std::unique_ptr<ClusterReader> crawl_;
  std::optional<FolderLock> lock_;
  std::optional<SystemClock> clock_;
  std::unique_ptr<Journal> journal_;
};

}  // namespace seine
