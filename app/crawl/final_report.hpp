#pragma once

#include "app/exit.hpp"
#include "app/settings/settings.hpp"
#include "crawler/crawl_files.hpp"
#include "frontier/stats/progress.hpp"

namespace seine {

enum class Ending { finished, out_of_time, interrupted };

struct EndedRun {
  Ending ending;
  Duration took;
  Progress progress;
  CrawlFolder folder;
  bool paused = false;
};

// Tells the user how a run of a crawl went, and returns the exit status that says the same.
ExitStatus sum_up(const EndedRun&, const CrawlSettings&, Console&);

}  // namespace seine
