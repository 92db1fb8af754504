#pragma once

#include "app/crawl/settings.hpp"
#include "app/exit.hpp"

namespace seine {

// One run of a crawl, from its seeds to its closing words.
ExitStatus run_crawl(const CrawlSettings&);

}  // namespace seine
