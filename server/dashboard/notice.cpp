#include "server/dashboard/notice.hpp"

#include "server/stats/stats_text.hpp"

namespace seine {
namespace {

StatusBanner idle_notice(const LiveCrawl& crawl, const Stats& stats) {
  if (crawl.kind == RunKind::client_queues) return {"Idle"};
  const std::string reached = "The crawl has reached " + spent_budget(crawl.budgets, stats);
  const bool takes_no_more = !spent_crawl_budget(crawl.budgets, stats).empty();
  if (stats.urls.queued > 0 && (takes_no_more || crawl.budgets.sites != SiteBudgets()))
    return {"Limit reached", reached + ". " + limit_advice(crawl.kind == RunKind::demo, stats)};
  if (takes_no_more) return {"Limit reached", reached + ", so new seeds would be queued but not fetched."};
  if (stats.links.verdicts.total() == 0)
    return {"Idle", "There is nothing to fetch yet. Add seeds to start."};
  return {"Idle", stats.urls.queued > 0 ? "" : "There is nothing more to fetch. You can still add seeds."};
}

std::string stopped_text(const LiveCrawl& crawl, const Stats& stats, const std::string& how_to_resume) {
  const std::string flag(spent_crawl_budget(crawl.budgets, stats));
  if (flag.empty() && crawl.budgets.sites == SiteBudgets())
    return "The crawl stopped at --max-time. " + how_to_resume;
  return "The crawl stopped at " + (flag.empty() ? "one of its limits" : flag) + ". " +
         limit_advice(crawl.kind == RunKind::demo, stats);
}

}  // namespace

StatusBanner notice_of(const LiveCrawl& crawl, const RunStatus& now) {
  const std::string how_to_resume = resume_advice(crawl.kind == RunKind::demo, crawl.control.is_paused());
  switch (now.state) {
    case RunState::starting:
      return {"Reading seeds"};
    case RunState::running:
      return {"Running"};
    case RunState::paused:
      return {"Paused"};
    case RunState::disk_low:
      return {"Disk low", "Disk space is low. The crawl resumes when you free some."};
    case RunState::network_down:
      return {"Network down", "No host is responding. The crawl resumes when the network is back."};
    case RunState::redis_down:
      return {"Redis down", "Redis is unreachable or out of memory, so this node is waiting. See its log."};
    case RunState::idle:
      return idle_notice(crawl, now.progress.stats);
    case RunState::finished:
      return {"Finished", "The crawl has finished. Nothing is left to fetch."};
    case RunState::stopped:
      return {"Stopped", stopped_text(crawl, now.progress.stats, how_to_resume)};
    case RunState::interrupted:
      return {"Interrupted", "This run was interrupted. " + how_to_resume};
    default:
      return {"Failed", "This run ended with an error. See its log for details. " + how_to_resume};
  }
}

}  // namespace seine
