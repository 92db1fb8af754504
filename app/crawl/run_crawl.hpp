#pragma once

#include "app/exit.hpp"
#include "app/settings/settings.hpp"

namespace seine {

// One run of a crawl, from its seeds to its final report.
ExitStatus run_crawl(const CrawlSettings&);

// The same without that report. False if it was interrupted.
bool crawl_for_check(const CrawlSettings&);

}  // namespace seine
