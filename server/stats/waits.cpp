#include "server/stats/waits.hpp"

namespace seine {
namespace {

// In the order of HostWait, and of Hold.
constexpr std::array<std::string_view, host_wait_names.size()> wait_words = {
    "being fetched",
    "waiting for a free connection",
    "waiting between requests",
    "obeying its Crawl-delay",
    "slowed down: responds slowly",
    "slowed down: returned 429 or 503",
    "obeying its Retry-After",
    "failing; will be retried later",
    "waiting to retry",
    "its IP address is busy (--per-ip)",
    "waiting behind other hosts",
    "reached its page limit",
    "given up after repeated failures",
    "nothing queued",
    "paused",
    "its URLs are not due yet"};

constexpr std::array<std::string_view, hold_names.size()> hold_words = {"",
                                                                        "seeds are being read",
                                                                        "the crawl is paused",
                                                                        "disk space is low",
                                                                        "the network is down",
                                                                        "Redis is down",
                                                                        "the crawl has reached its limit",
                                                                        "waiting for a worker",
                                                                        "the run has ended"};

}  // namespace

Hold hold_on(HostWait wait, Hold of_run) {
  // A host that is ready would have gone to any worker that asked.
  if (of_run == Hold::workers)
    return wait == HostWait::ready || wait == HostWait::in_line ? of_run : Hold::none;
  if (wait == HostWait::done || wait == HostWait::budget || wait == HostWait::given_up ||
      wait == HostWait::paused)
    return Hold::none;
  return wait == HostWait::fetching && of_run != Hold::ended ? Hold::none : of_run;
}

std::string_view wait_text(HostWait wait, Hold of_run) {
  const Hold hold = hold_on(wait, of_run);
  return hold == Hold::none ? wait_words[static_cast<std::size_t>(wait)]
                            : hold_words[static_cast<std::size_t>(hold)];
}

std::string_view spent_crawl_budget(const Budgets& budgets, const Stats& stats) {
  if (budgets.pages != 0 && stats.urls.fetched >= budgets.pages) return "--max-pages";
  return budgets.bytes != 0 && stats.bytes >= budgets.bytes ? "--max-bytes" : "";
}

std::string spent_budget(const Budgets& budgets, const Stats& stats) {
  if (const std::string_view flag = spent_crawl_budget(budgets, stats); !flag.empty())
    return std::string(flag);
  if (budgets.sites.per_domain == 0) return "--max-host-pages";
  return budgets.sites.per_host == 0 ? "--max-domain-pages" : "--max-host-pages and --max-domain-pages";
}

}  // namespace seine
