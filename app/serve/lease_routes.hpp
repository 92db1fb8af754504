#pragma once

#include "app/http/message.hpp"
#include "app/http/run_control.hpp"
#include "frontier/library/front_desk.hpp"

namespace seine {

// POST /v1/lease and /v1/complete, which only `serve` has: a crawl's URLs are for its own fetchers.
// The routes borrow both.
Routes lease_routes(FrontDesk&, RunControl&);

}  // namespace seine
