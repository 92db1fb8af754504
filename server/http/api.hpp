// The routes that docs/reference/http-api.md describes. Programs rely on them: keys may be added, and never
// changed.
#pragma once

#include "server/http/live_crawl.hpp"
#include "server/http/message.hpp"

namespace boost::json {
class array;
class object;
}  // namespace boost::json

namespace seine {

// The routes borrow both.
Routes api_routes(const LiveCrawl&, HostIndex&);

// Lets the `crawl` parameter pass a request on to the same route of one of the other crawls.
Route with_choice_of_crawl(const LiveCrawl&, Route);
boost::json::array crawl_ids(const LiveCrawl&);

// The replies of /v1/stats and /v1/hosts.
boost::json::object stats_object(const Progress&, RunState);
boost::json::object hosts_object(const HostPage&, const LiveCrawl&, const RunStatus&);

// Runs `work`, which queues URLs, and returns once that is on disk. Throws HttpError if the crawl takes none.
void change_durably(const LiveCrawl&, const std::function<void()>& work);

// Runs `work`, which makes its own changes durable, also while the disk is low. Throws likewise.
void change_unless_ended(RunControl&, const Runtime&, const std::function<void()>& work);

}  // namespace seine
