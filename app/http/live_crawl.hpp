#pragma once

#include <filesystem>

#include "app/http/host_index.hpp"
#include "app/http/run_control.hpp"
#include "frontier/frontier.hpp"

namespace seine {

// What the routes and the dashboard know of a crawl under way.
struct LiveCrawl {
  Frontier& frontier;
  RunControl& control;
  std::filesystem::path folder;
  std::uint64_t filter_memory_limit = 0;  // 0 for none
  std::uint64_t disk_reserve = 0;

  Progress progress() const { return frontier.partition().progress(); }
  RunState state(const Progress& now) const {
    const RunState told = control.state();
    return told == RunState::running && now.network_down ? RunState::network_down : told;
  }
  HostSource hosts() const {
    const Partition& partition = frontier.partition();
    return {[&partition](const auto& visit) { partition.scan_hosts(visit); },
            [&partition](std::string_view name) { return partition.report_host(name); }};
  }
};

}  // namespace seine
