#include "server/dashboard/notice.hpp"

#include "base/quantities.hpp"

namespace seine {
namespace {

std::string way_on(const LiveCrawl& crawl) {
  if (crawl.kind == RunKind::demo) return "Another demo starts from zero, with a web of its own.";
  return crawl.control.is_paused() ? "The same command with --resume carries on."
                                   : "The same command carries on.";
}

std::string what_stays(const LiveCrawl& crawl, const Stats& stats) {
  return show_counted(stats.urls.queued, "URL stays", "URLs stay") + " queued" +
         (crawl.kind == RunKind::demo ? "." : " for a later run with a larger budget.");
}

StatusBanner idle_notice(const LiveCrawl& crawl, const Stats& stats) {
  const bool takes_no_more = !spent_crawl_budget(crawl.budgets, stats).empty();
  if (stats.urls.queued > 0 && (takes_no_more || crawl.budgets.sites != SiteBudgets())) {
    return {"Budget spent",
            "The crawl has reached " + spent_budget(crawl.budgets, stats) + ". " + what_stays(crawl, stats)};
  }
  if (takes_no_more) {
    return {"Budget spent", "The crawl has reached " + spent_budget(crawl.budgets, stats) +
                                ", so new seeds would stay queued."};
  }
  if (stats.links.verdicts.total() == 0) return {"Idle", "There is nothing to fetch until seeds are added."};
  return {"Idle", stats.urls.queued > 0 ? "" : "There is nothing more to fetch. New seeds are still taken."};
}

StatusBanner stopped_notice(const LiveCrawl& crawl, const Stats& stats) {
  const std::string flag(spent_crawl_budget(crawl.budgets, stats));
  if (!flag.empty()) return {"Stopped", "The crawl has ended at " + flag + ". " + what_stays(crawl, stats)};
  if (crawl.budgets.sites == SiteBudgets())
    return {"Stopped", "The crawl has ended at --max-time. " + way_on(crawl)};
  return {"Stopped", "The crawl has ended at one of its budgets. " + what_stays(crawl, stats)};
}

}  // namespace

StatusBanner notice_of(const LiveCrawl& crawl, const RunStatus& now) {
  switch (now.state) {
    case RunState::starting:
      return {"Reading seeds"};
    case RunState::running:
      return {"Running"};
    case RunState::paused:
      return {"Paused"};
    case RunState::disk_low:
      return {"Disk low", "Nothing is fetched until there is room on the disk."};
    case RunState::network_down:
      return {"Network down", "No host answers, so the crawl waits for the network."};
    case RunState::redis_down:
      return {"Redis down", "Redis is away or full, so this node waits. Its log says which."};
    case RunState::idle:
      return idle_notice(crawl, now.progress.stats);
    case RunState::finished:
      return {"Finished", "The crawl has ended: nothing is left to fetch."};
    case RunState::stopped:
      return stopped_notice(crawl, now.progress.stats);
    case RunState::interrupted:
      return {"Interrupted", "This run was interrupted. " + way_on(crawl)};
    default:
      return {"Failed", "This run has ended with an error, which its log names. " + way_on(crawl)};
  }
}

}  // namespace seine
