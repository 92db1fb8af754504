// The routes that docs/reference/http-api.md describes. Programs rely on them: keys may be added, and never
// changed.
#pragma once

#include "server/http/live_crawl.hpp"
#include "server/http/message.hpp"

namespace boost::json {
class object;
}

namespace seine {

// The routes borrow both.
Routes api_routes(const LiveCrawl&, HostIndex&);

// The replies of /v1/stats and /v1/hosts.
boost::json::object stats_object(const Progress&, RunState);
boost::json::object hosts_object(const HostPage&, const LiveCrawl&, const RunStatus&);

// Runs `work`, which queues URLs, and returns once that is on disk. Throws HttpError if the crawl takes none.
void change_durably(const LiveCrawl&, const std::function<void()>& work);

}  // namespace seine
