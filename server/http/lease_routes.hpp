#pragma once

#include "frontier/service/lease_service.hpp"
#include "server/http/message.hpp"
#include "server/http/run_control.hpp"

namespace seine {

// POST /v1/lease, /v1/extend and /v1/complete, which only `serve` has: a crawl's URLs are for its own
// fetchers. The routes borrow both.
Routes lease_routes(LeaseService&, RunControl&);

}  // namespace seine
