#pragma once

#include <chrono>
#include <memory>

#include "crawler/fetch/event_loop.hpp"
#include "crawler/fetch/fetcher.hpp"
#include "crawler/page_reader.hpp"

namespace seine {

class LinkSink;
class Runtime;

struct CrawlerOptions {
  static constexpr std::size_t usual_connections = 256;

  std::size_t connections = usual_connections;  // the most transfers at a time; as many again may stay open
  // It starts with the usual number, and takes more only while they make it faster.
  bool adapts_connections = false;
  std::size_t threads = 1;          // that process pages; there are up to as many event loops
  std::size_t waiting_threads = 0;  // for the pages with which a processor would wait
  FetchOptions fetching;
  ReadingOptions reading;
};

// What a crawler does with each lease. It borrows the processors and the sink.
struct CrawlerStages {
  // Called once for each event loop, with that loop's share of the connections that may stay open.
  using MakeFetcher =
      std::function<std::unique_ptr<Fetcher>(EventLoop&, std::size_t open_connections, Fetcher::Done)>;

  MakeFetcher make_fetcher;
  std::vector<const PageProcessor*> processors;
  LinkSink& sink;
};

// The built-in client of the frontier:
//
//   lease (dispatcher) -> robots.txt rules, fetcher (event loops) -> processors, sink (workers)
//
// What a page asks for in the browser takes the same way, under a lease of its own, and then goes back to the
// processor that waits for it.
//
// The event loops never call the frontier or a store, so no disk and no lock of theirs holds up a socket. The
// dispatcher asks only for as many leases as every stage has room for, so a slow stage holds back those
// before it. Any thread may call `pause`; the other methods are for one.
class Crawler {
 public:
  Crawler(Runtime&, CrawlerOptions, CrawlerStages);
  // Abandons the transfers under way. `Runtime::close` takes their leases back.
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
