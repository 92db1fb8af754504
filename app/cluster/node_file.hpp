// state/cluster.json, which makes a crawl folder that of a node, and says where the rest of the crawl is.
#pragma once

#include <memory>
#include <optional>

#include "crawler/crawl_files.hpp"
#include "frontier/cluster/registry.hpp"

namespace seine {

class ClusterReader;

struct NodeFile {
  std::string redis;  // its URL, without the password
  std::string name;
  std::uint64_t seed = 0;     // tells the crawl from a later one of its name
  std::uint32_t archive = 0;  // marks the URL records whose pages are in this folder

  // Nothing if the folder is no node's.
  static std::optional<NodeFile> read(const CrawlFolder&);
  void write(const CrawlFolder&) const;
};

// Adds the password of SEINE_CLUSTER_PASSWORD where the address has none. `earlier` is the folder's file, if
// it has one; then the crawl has to be the one that it names. Throws UsageError if there is no such crawl.
std::unique_ptr<ClusterReader> reach_crawl(RedisAddress, const std::string& name,
                                           const std::optional<NodeFile>& earlier,
                                           const std::optional<CrawlRecord>& proposed = {});

}  // namespace seine
