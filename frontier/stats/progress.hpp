#pragma once

#include <optional>
#include <seine/filter.hpp>
#include <string>
#include <vector>

#include "frontier/stats/skip_examples.hpp"

namespace seine {

struct NodeReport {
  std::string name;
  std::uint32_t partitions = 0;
  std::uint64_t fetched = 0;  // in its present run
};

struct ClusterReport {
  std::vector<NodeReport> nodes;
  std::uint32_t partitions = 0;
  std::uint32_t without_owner = 0;
  std::uint64_t unread_batches = 0;  // of links, which are in no statistics until they are read
};

struct Progress {
  Stats stats;
  Stats counters;                  // the same, with nothing ever taken out again
  std::vector<LayerStats> layers;  // of the filter, oldest first
  std::uint64_t hosts = 0;
  std::size_t active_hosts = 0;
  std::uint64_t paused_hosts = 0;
  bool network_down = false;
  std::vector<SeedProblem> seed_problems;  // the first few
  std::uint64_t seed_problem_count = 0;
  std::vector<SkippedLink> skip_examples;
  std::vector<SetAside> set_aside;
  std::optional<ClusterReport> cluster;
};

}  // namespace seine
