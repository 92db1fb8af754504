#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <stdexcept>

#include "crawler/fetch/event_loop.hpp"
#include "crawler/fetch/fetch_options.hpp"
#include "crawler/fetch/response.hpp"

namespace seine {

// A fault of the proxy that ends the crawl. It has cost no URL a try.
struct ProxyFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Whether the proxies for http and for https have let a request through yet. All fetchers share it.
using WorkingProxies = std::array<std::atomic<bool>, 2>;

// Fetches on one event loop, with libcurl's multi interface. It holds the connections, cookies and
// resolved names of the hosts that belong to that loop. Destroy it only after the loop has stopped.
class Fetcher {
 public:
  using Done = std::function<void(std::shared_ptr<Visit>)>;

  // One loop's part of what the crawl may hold.
  struct Limits {
    std::size_t open_connections;
    std::size_t cookie_bytes;
  };

  // `done` takes every visit once, on the loop's thread, with its response. A ProxyFailure ends the loop.
  Fetcher(EventLoop&, const FetchOptions&, Limits, WorkingProxies&, Done done);
  ~Fetcher();

  // On the loop's thread. A lease that is counted against another address than the one chosen comes
  // back as deferred, with no request made.
  void fetch(std::shared_ptr<Visit>);

 private:
  class Multi;
  std::unique_ptr<Multi> multi_;
};

}  // namespace seine
