#pragma once

#include "server/http/live_crawl.hpp"
#include "server/http/message.hpp"

namespace seine {

// GET /metrics: the statistics for Prometheus, as docs/reference/metrics.md lists them. The route borrows the
// crawl.
Route metrics_route(const LiveCrawl&);

}  // namespace seine
