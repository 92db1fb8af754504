#pragma once

#include "app/exit.hpp"
#include "app/settings/settings.hpp"

namespace seine {

// One run of a crawl, from its seeds to its final report.
ExitStatus run_crawl(const CrawlSettings&);

}  // namespace seine
