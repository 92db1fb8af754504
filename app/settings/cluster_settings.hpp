#pragma once

#include <optional>
#include <string>

#include "base/time.hpp"
#include "storage/redis/address.hpp"

namespace seine {

// The flags that make a crawl a node of a cluster.
struct ClusterSettings {
  std::optional<RedisAddress> redis;
  std::string name;
  std::uint32_t partitions = 64;
  Duration lease = std::chrono::seconds(10);
};

}  // namespace seine
