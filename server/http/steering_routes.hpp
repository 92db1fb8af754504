#pragma once

#include "frontier/service/steering.hpp"
#include "server/http/message.hpp"
#include "server/http/run_control.hpp"

namespace seine {

struct SteeredCrawl {
  Dispatcher& dispatcher;
  RunControl& control;
  // Reads the lists again, and puts them in force. Returns what has come of it, in words.
  std::function<std::string()> reload_blocklist;
};

// The routes that change a host, the excludes or the blocklist. Each reply has a `text` for a person.
// They borrow the crawl.
Routes steering_routes(const SteeredCrawl&);

// "Queued 3 URLs again." after a space, or nothing for none.
std::string requeued_text(std::uint64_t urls);

}  // namespace seine
