#pragma once

#include "app/http/live_crawl.hpp"
#include "app/http/message.hpp"

namespace seine {

// GET /metrics: the books for Prometheus, as docs/monitoring.md lists them. The route borrows the crawl.
Route metrics_route(const LiveCrawl&);

}  // namespace seine
