#pragma once

#include <chrono>
#include <deque>

#include "app/console.hpp"
#include "server/http/live_crawl.hpp"

namespace seine {

// The state of a crawl in one line, with its speed over the last seconds.
class StatusLine {
 public:
  // `fetched` is the count before this run.
  StatusLine(Console& console, std::uint64_t fetched);

  void show(const RunStatus&);

 private:
  struct Sample {
    std::chrono::steady_clock::time_point time;
    std::uint64_t fetched = 0;
  };

  double pages_a_second(std::uint64_t fetched);

  Console& console_;
  std::deque<Sample> samples_;
};

}  // namespace seine
