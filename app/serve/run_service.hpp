#pragma once

#include "app/exit.hpp"
#include "app/serve/redis_flags.hpp"
#include "app/settings/settings.hpp"

namespace seine {

// All that `seine serve` is told.
struct ServiceSettings {
  CrawlSettings crawl = default_crawl_settings();  // but for what is about fetching
  resp::Settings redis;
};

// Serves until a signal asks it to stop.
ExitStatus run_service(const ServiceSettings&);

}  // namespace seine
