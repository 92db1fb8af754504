#pragma once

#include <string>

#include "app/http/live_crawl.hpp"

namespace seine {

// The state of a run, as the page tells it.
struct Notice {
  std::string label;
  std::string text;  // sentences; empty where the label says it all
};

Notice notice_of(const LiveCrawl&, const Moment&);

}  // namespace seine
