#include "app/crawl/final_report.hpp"

#include <iostream>
#include <sstream>

#include "base/quantities.hpp"
#include "crawler/seeds/refused_rows.hpp"
#include "server/stats/stats_json.hpp"
#include "server/stats/stats_text.hpp"
#include "server/stats/waits.hpp"

namespace seine {
namespace {

std::string headline(const EndedRun& run, const CrawlSettings& settings) {
  const Stats& stats = run.progress.stats;
  const Budgets& budgets = settings.frontier.budgets;
  const std::string time = show_duration(run.took);
  if (settings.is_demo && (run.ending != Ending::finished || stats.urls.queued > 0))
    return "Stopped after " + time + ". Another demo starts from zero, with a web of its own.";
  if (run.paused) return "Stopped after " + time + ", in a pause. The same command with --resume carries on.";
  if (run.ending == Ending::interrupted)
    return "Interrupted after " + time + ". The same command carries on.";
  if (stats.urls.queued == 0) return "Finished in " + time + '.';
  const bool out_of_time = run.ending == Ending::out_of_time;
  return "Stopped by " + (out_of_time ? "--max-time" : spent_budget(budgets, stats)) + " after " + time +
         ". The rest stays queued for a later run" + (out_of_time ? "." : " with a larger budget.");
}

std::string seeds_text(const EndedRun& run) {
  return seed_problems_text(run.progress) + refused_rows_text(run.folder);
}

void print_results(const EndedRun& run, const CrawlSettings& settings) {
  const Stats& stats = run.progress.stats;
  std::cout << headline(run, settings) << '\n' << stats_text(stats) << limits_text(run.progress);
  std::cout << "  Results  " << printable(run.folder.log().string())
            << (settings.archive ? " and " + printable(run.folder.archive().string()) + '/' : "") << '\n'
            << "  Report   " << printable(run.folder.report().string()) << '\n'
            << seeds_text(run);
  if (stats.urls.failed > 0 && !settings.is_demo) {
    std::cout << "To try the failed URLs again: seine forget " << printable(run.folder.path.string())
              << " --failed, then this command.\n";
  }
}

}  // namespace

ExitStatus sum_up(const EndedRun& run, const CrawlSettings& settings, Console& console) {
  const Stats& stats = run.progress.stats;
  const bool in_vain = run.ending == Ending::finished && stats.urls.fetched == 0;
  if (console.format() == LogFormat::json) {
    std::istringstream problems(seeds_text(run));
    for (std::string line; std::getline(problems, line);) console.warn(line);
    in_vain ? console.error("nothing was fetched.")
            : console.info(headline(run, settings), progress_json(run.progress));
  } else if (in_vain) {
    std::cerr << "seine: nothing was fetched.\n" << seeds_text(run);
  } else if (!settings.quiet) {
    print_results(run, settings);
  }
  if (in_vain) return ExitStatus::nothing_fetched;
  return run.ending == Ending::interrupted ? ExitStatus::interrupted : ExitStatus::finished;
}

}  // namespace seine
