#pragma once

#include <string>

#include "server/http/live_crawl.hpp"

namespace seine {

// The state of a run, as the page tells it.
struct StatusBanner {
  std::string label;
  std::string text;  // sentences; empty where the label says it all
};

StatusBanner notice_of(const LiveCrawl&, const RunStatus&);

}  // namespace seine
