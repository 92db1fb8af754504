#pragma once

#include <array>
#include <atomic>
#include <stdexcept>

#include "crawler/fetch/event_loop.hpp"
#include "crawler/fetch/fetch_options.hpp"
#include "crawler/fetch/fetcher.hpp"

namespace seine {

// A fault of the proxy that ends the crawl. It has cost no URL a try.
struct ProxyFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Whether the proxies for http and for https have let a request through yet. All fetchers share it.
using WorkingProxies = std::array<std::atomic<bool>, 2>;

// A fetcher on libcurl's multi interface. It holds the connections and the resolved names of the hosts that
// belong to its loop. A lease that is counted against another address than the one chosen comes back as
// deferred, with no request made. A ProxyFailure ends the loop.
std::unique_ptr<Fetcher> make_curl_fetcher(EventLoop&, const FetchOptions&, std::size_t open_connections,
                                           WorkingProxies&, Fetcher::Done);

}  // namespace seine
