#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "crawler/fetch/body.hpp"
#include "frontier/lease.hpp"

namespace seine {

// What came back for one request, as far as it came.
struct Response {
  // All that can be said before the body is read. Its fault is the transfer's, whatever the status.
  Outcome outcome;
  std::chrono::system_clock::time_point start;
  bool through_proxy = false;

  std::string head;  // the status line and the headers
  Body body;         // with its content coding; empty where it was not kept

  std::string content_type;
  std::string content_encoding;
  std::string location;
  std::string refresh;
  std::vector<std::string> robots_tags;
};

// A lease on its way through the crawler.
struct Visit {
  Lease lease;
  Response response;
};

}  // namespace seine
