#pragma once

#include <curl/curl.h>

#include <algorithm>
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
  explicit ConnectionPools(std::size_t open_connections)
      : pools_(std::max<std::size_t>(open_connections / least_per_pool, 1)),
        per_pool_(open_connections / pools_.size()) {}

  // For CURLMOPT_MAXCONNECTS, which libcurl applies to each pool.
  std::size_t connections_per_pool() const { return per_pool_; }

  CURLSH* pool_of(std::string_view host) {
    Pool& pool =
        pools_[std::hash<std::string_view>()(host) / 64 % pools_.size()];  // the low bits chose the loop
    if (pool) return pool.get();
    pool.reset(curl_share_init());
    for (const curl_lock_data shared : {CURL_LOCK_DATA_CONNECT, CURL_LOCK_DATA_SSL_SESSION}) {
      if (!pool || curl_share_setopt(pool.get(), CURLSHOPT_SHARE, shared) != CURLSHE_OK)
        throw std::bad_alloc();
    }
    return pool.get();
  }

 private:
  static constexpr std::size_t least_per_pool = 64;  // one host may want that many

  struct Cleanup {
    void operator()(CURLSH* pool) const { curl_share_cleanup(pool); }
  };
  using Pool = std::unique_ptr<CURLSH, Cleanup>;

  std::vector<Pool> pools_;
  std::size_t per_pool_;
};

}  // namespace seine
