#pragma once

#include "app/crawl/settings.hpp"

namespace CLI {
class App;
}

namespace seine {

// Adds the flags of a crawl, which write into `settings`.
void add_crawl_flags(CLI::App& command, CrawlSettings& settings);
// Call after parsing: reads the config file, and sets the defaults that depend on other flags.
void finish_crawl_flags(CLI::App& command, CrawlSettings& settings);

}  // namespace seine
