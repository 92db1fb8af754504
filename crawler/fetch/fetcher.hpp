#pragma once

#include <functional>
#include <memory>

#include "crawler/fetch/event_loop.hpp"
#include "crawler/fetch/fetch_options.hpp"
#include "crawler/fetch/response.hpp"

namespace seine {

// Fetches on one event loop, with libcurl's multi interface. It holds the connections, cookies and
// resolved names of the hosts that belong to that loop. Destroy it only after the loop has stopped.
class Fetcher {
 public:
  using Done = std::function<void(std::shared_ptr<Visit>)>;

  // `done` takes every visit once, on the loop's thread, with its response.
  Fetcher(EventLoop&, const FetchOptions&, std::size_t open_connections, Done done);
  ~Fetcher();

  // On the loop's thread. A lease that is counted against another address than the one chosen comes
  // back as deferred, with no request made.
  void fetch(std::shared_ptr<Visit>);

 private:
  class Multi;
  std::unique_ptr<Multi> multi_;
};

}  // namespace seine
