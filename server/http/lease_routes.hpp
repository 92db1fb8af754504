#pragma once

#include "frontier/library/front_desk.hpp"
#include "server/http/message.hpp"
#include "server/http/run_control.hpp"

namespace seine {

// POST /v1/lease and /v1/complete, which only `serve` has: a crawl's URLs are for its own fetchers.
// The routes borrow both.
Routes lease_routes(FrontDesk&, RunControl&);

}  // namespace seine
