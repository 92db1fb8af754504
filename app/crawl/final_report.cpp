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
  const std::string time = show_duration(run.took);
  const std::string advice = resume_advice(settings.is_demo, run.paused);
  if (settings.is_demo && (run.ending != Ending::finished || stats.urls.queued > 0))
    return "Stopped after " + time + ". " + advice;
  if (run.paused) return "Stopped after " + time + " while paused. " + advice;
  if (run.ending == Ending::interrupted) return "Interrupted after " + time + ". " + advice;
  if (stats.urls.queued == 0 && !settings.continuous) return "Finished in " + time + '.';
  if (run.ending == Ending::out_of_time) return "Stopped by --max-time after " + time + ". " + advice;
  return "Stopped by " + spent_budget(settings.frontier.budgets, stats) + " after " + time + ". " +
         limit_advice(false, stats);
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
    std::cout << "To retry the failed URLs, run `seine forget " << printable(run.folder.path.string())
              << " --failed` and then this command again.\n";
  }
}

}  // namespace

ExitStatus sum_up(const EndedRun& run, const CrawlSettings& settings, Console& console) {
  const Stats& stats = run.progress.stats;
  const bool fetched_nothing = run.ending == Ending::finished && stats.urls.fetched == 0;
  if (console.format() == LogFormat::json) {
    std::istringstream problems(seeds_text(run));
    for (std::string line; std::getline(problems, line);) console.warn(line);
    fetched_nothing ? console.error("nothing was fetched.")
                    : console.info(headline(run, settings), progress_json(run.progress));
  } else if (fetched_nothing) {
    std::cerr << "seine: nothing was fetched.\n" << seeds_text(run);
  } else if (!settings.quiet) {
    print_results(run, settings);
  }
  if (fetched_nothing) return ExitStatus::nothing_fetched;
  return run.ending == Ending::interrupted ? ExitStatus::interrupted : ExitStatus::finished;
}

}  // namespace seine
