#pragma once

#include <curl/curl.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <memory>
#include <new>
#include <string_view>
#include <vector>

namespace seine {

// One loop's open connections and TLS sessions, divided by host among many small pools. libcurl walks through
// a whole pool at the end of each transfer, which with thousands of connections takes longer than the
// transfer. It must outlast the handles that use it.
class ConnectionPools {
 public:
  static constexpr std::size_t connections_per_pool = 64;  // one host may want that many

  // Adds pools. Only the hosts that move to a new one lose their open connections.
  void make_room_for(std::size_t connections) {
    pools_.resize(std::max({pools_.size(), connections / connections_per_pool, std::size_t{1}}));
  }

  CURLSH* pool_of(std::string_view host) {
    // Linear hashing, on other bits than those that chose the loop.
    const std::size_t range = std::bit_ceil(pools_.size());
    const std::size_t place = (std::hash<std::string_view>()(host) >> 32) % range;
    Pool& pool = pools_[place < pools_.size() ? place : place - range / 2];
    if (pool) return pool.get();
    pool.reset(curl_share_init());
    for (const curl_lock_data shared : {CURL_LOCK_DATA_CONNECT, CURL_LOCK_DATA_SSL_SESSION}) {
      if (!pool || curl_share_setopt(pool.get(), CURLSHOPT_SHARE, shared) != CURLSHE_OK)
        throw std::bad_alloc();
    }
    return pool.get();
  }

 private:
  struct Cleanup {
    void operator()(CURLSH* pool) const { curl_share_cleanup(pool); }
  };
  using Pool = std::unique_ptr<CURLSH, Cleanup>;

  std::vector<Pool> pools_;
};

}  // namespace seine
