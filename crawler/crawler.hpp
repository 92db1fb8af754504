#pragma once

#include <chrono>
#include <memory>

#include "crawler/fetch/fetch_options.hpp"
#include "crawler/page_reader.hpp"
#include "frontier/runtime/running_frontier.hpp"

namespace seine {

struct CrawlerOptions {
  std::size_t connections = 256;  // transfers at a time; as many again may stay open, idle
  std::size_t threads = 1;        // that read pages; there are up to as many event loops
  FetchOptions fetching;
  ReadingOptions reading;
};

// The built-in client of the frontier:
//
//   lease -> robots.txt rules -> fetch (event loops) -> archive, decode, scan (workers) -> complete
//
// It asks only for as many leases as every stage has room for, so a slow stage holds back those before it.
// Any thread may call `pause`; the other methods are for one.
class Crawler {
 public:
  // `archive` may be null.
  Crawler(RunningFrontier&, CrawlerOptions, Archive* archive);
  // Abandons the transfers under way. `RunningFrontier::close` takes their leases back.
  ~Crawler();

  // It starts paused. While paused it takes no lease, and finishes those it has.
  void pause(bool paused);
  // Waits at most so long. True once nothing is left to fetch. Throws what ended a loop or a worker.
  bool wait_until_finished(std::chrono::milliseconds);
  // The same, until no lease is held.
  bool wait_until_idle(std::chrono::milliseconds);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace seine
