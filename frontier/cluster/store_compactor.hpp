#pragma once

#include "frontier/cluster/redis_partition.hpp"

namespace seine {

// Keeps small what a node's partitions take of Redis's memory.
class StoreCompactor {
 public:
  explicit StoreCompactor(NodeContext& node) : node_(node) {}

  // Packs the records of URLs where that is due. Call it often, from one thread.
  void run();
  // From any thread. A run that is under way ends soon, and later ones do nothing.
  void stop() { stopping_ = true; }
  // For a crawl that has ended, and may stay in Redis for long. It packs what is left, and replaces the log
  // of accepted URLs by the filter. In a large crawl those are a small share, so it stops after two seconds.
  void finish();

 private:
  NodeContext& node_;
  std::atomic<bool> stopping_ = false;
};

}  // namespace seine
