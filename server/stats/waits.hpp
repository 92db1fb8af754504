// Why queued URLs are not being fetched, in words.
#pragma once

#include <string>

#include "frontier/model/options.hpp"
#include "frontier/scheduler/host_report.hpp"

namespace seine {

// What holds back the hosts of a run, which the frontier's account of each host does not know of.
enum class Hold : std::uint8_t {
  none,
  starting,
  paused,
  disk_low,
  network_down,
  redis_down,
  budget,
  workers,
  ended
};
constexpr std::array<std::string_view, 9> hold_names = {
    "", "starting", "paused", "disk_low", "network_down", "redis_down", "budget", "workers", "ended"};

// The run's hold if that is what a host waits for, and none if it has a reason of its own.
Hold hold_on(HostWait, Hold of_run);
// A few words, in lower case.
std::string_view wait_text(HostWait, Hold of_run);

// "--max-pages" or "--max-bytes" once one is reached, and else nothing.
std::string_view spent_crawl_budget(const Budgets&, const Stats&);
// The flags that leave URLs queued in a crawl that has nothing more to fetch.
std::string spent_budget(const Budgets&, const Stats&);

}  // namespace seine
