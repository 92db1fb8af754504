#pragma once

#include "app/exit.hpp"
#include "app/settings/settings.hpp"

namespace seine {

// Those of a crawl that fetches each link once, and gives up soon.
CrawlSettings default_check_settings();

// Crawls the site or the directory, unless that holds a crawl already, and then reports on its links.
ExitStatus run_check(CrawlSettings&);

}  // namespace seine
