#pragma once

#include "server/http/live_crawl.hpp"

namespace seine {

// The page's "Add seeds". It reads {"text": ...} as a seed list, and replies with what was added, the
// others counted by reason, and the lines that need mending. It is no public interface.
HttpReply add_pasted_seeds(const LiveCrawl&, const HttpRequest&);

}  // namespace seine
