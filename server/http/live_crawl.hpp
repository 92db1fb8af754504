#pragma once

#include <filesystem>

#include "frontier/service/lease_service.hpp"
#include "server/http/host_index.hpp"
#include "server/http/message.hpp"
#include "server/http/page_list.hpp"
#include "server/http/run_control.hpp"
#include "server/resp/filter_report.hpp"
#include "server/stats/waits.hpp"

namespace seine {

struct RunStatus {
  RunState state;
  Progress progress;
};

enum class RunKind : std::uint8_t { crawl, demo, service, client_queues };

struct LiveCrawl;

// A crawl of URLFrontier's interface that the same server holds.
struct OtherCrawl {
  std::string id;
  const LiveCrawl& crawl;
  const Routes& routes;
};
using OtherCrawls = std::vector<std::shared_ptr<const OtherCrawl>>;

// What the routes and the dashboard know of a crawl under way.
struct LiveCrawl {
  Runtime& frontier;
  RunControl& control;
  std::filesystem::path folder;
  std::uint64_t filter_memory_limit = 0;  // 0 for none
  std::uint64_t disk_reserve = 0;
  resp::ReportFilters named_filters;  // empty without --redis-listen
  Routes more_routes;                 // public ones, beside those that every crawl has
  RunKind kind = RunKind::crawl;
  Budgets budgets;
  std::function<PageList(const PageQuery&)> list_pages = [](const PageQuery&) { return PageList(); };
  Dispatcher* dispatcher = nullptr;  // these two only in a service
  LeaseService* service = nullptr;
  std::function<OtherCrawls()> other_crawls = [] { return OtherCrawls(); };

  Progress progress() const { return frontier.reader().progress(); }
  RunStatus run_status() const {
    // The state first: whoever reads that the crawl is at rest then has its last figures.
    RunStatus now{control.state(), progress()};
    if (now.state == RunState::running && now.progress.network_down) now.state = RunState::network_down;
    if (frontier.waits_for_store() && !has_ended(now.state)) now.state = RunState::redis_down;
    return now;
  }
  Hold hold(const RunStatus& now) const {
    if (has_ended(now.state)) return Hold::ended;
    if (now.state == RunState::starting) return Hold::starting;
    if (now.state == RunState::paused) return Hold::paused;
    if (!spent_crawl_budget(budgets, now.progress.stats).empty()) return Hold::budget;
    if (now.state == RunState::disk_low) return Hold::disk_low;
    if (now.state == RunState::network_down) return Hold::network_down;
    if (now.state == RunState::redis_down) return Hold::redis_down;
    return kind >= RunKind::service ? Hold::workers : Hold::none;
  }
  const CrawlReader& hosts() const { return frontier.reader(); }
};

}  // namespace seine
