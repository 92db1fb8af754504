// How `seine steer` reaches a crawl, whether or not that listens on a port or is running at all. The command
// leaves a request as a file in state/, so whoever may write there may steer. The crawl answers it as the
// HTTP route of the same path would, and leaves the reply beside it.
#pragma once

#include <condition_variable>
#include <thread>

#include "app/crawl/open_crawl.hpp"
#include "server/http/steering_routes.hpp"

namespace seine {

// Leaves the request, and waits for its reply for as long as the crawl runs. Without one, the next run takes
// it.
std::optional<HttpReply> send_steering_request(const CrawlFolder&, std::string_view path,
                                               std::string_view body);

// The steering of one run: its routes, and a thread that answers those requests.
class Steerer {
 public:
  // Borrows all.
  Steerer(OpenCrawl&, const CrawlSettings&, RunControl&, Console&);
  ~Steerer();

  // Each logs what it has done.
  const Routes& routes() const { return routes_; }
  // Answers the requests that are waiting, and from then on those that come. Call it before the first lease.
  void start();

 private:
  std::string reload_blocklist();
  void answer_requests();

  OpenCrawl& crawl_;
  const CrawlSettings& settings_;
  Console& console_;
  const SteeredCrawl steered_;
  Routes routes_;
  std::mutex reloading_;

  std::mutex mutex_;  // guards this block
  std::condition_variable stopped_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace seine
