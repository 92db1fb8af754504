#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "crawler/fetch/event_loop.hpp"
#include "crawler/fetch/fetch_options.hpp"
#include "crawler/fetch/lru_cache.hpp"
#include "frontier/url/url_view.hpp"
#include "storage/fault.hpp"

struct ares_channeldata;
struct ares_addrinfo;

namespace seine {

// Chooses the one address that a request may connect to. libcurl is given that address and looks
// nothing up, so a second DNS answer cannot slip past the check. For one loop's thread.
class Resolver {
 public:
  struct Answer {
    std::string address;  // empty with a fault
    Fault fault = Fault::none;
    std::string detail;
  };

  // Whether this is a list of DNS servers, as FetchOptions holds one.
  static bool takes_servers(const std::string& list);

  // Throws std::invalid_argument for a list of DNS servers that is none.
  Resolver(EventLoop&, const FetchOptions&);
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;
  ~Resolver();

  // `done` may be called before this returns. It is not called once the resolver is going away.
  void resolve(UrlView, bool may_be_private, std::function<void(Answer)> done);
  // For a URL that a proxy resolves: its name stands in for an address, unless it is plainly private.
  static Answer check_name(UrlView, bool may_be_private);
  // Nobody answered at the address. Returns whether the host has another that is worth a try.
  bool rule_out(UrlView, const std::string& address);

 private:
  struct Address {
    std::string text;
    bool is_public = false;
  };
  struct Entry {
    std::vector<Address> addresses;  // in the order to try them
    std::chrono::steady_clock::time_point expires;
  };
  struct Query;

  const std::vector<std::string>* given_addresses(UrlView) const;
  void look_up(std::unique_ptr<Query>, const std::string& name);
  void finish(const Query&, int status, const ares_addrinfo*);
  Entry& remember(const std::string& key, const std::vector<std::string>& addresses,
                  std::chrono::seconds ttl);
  static Answer choose(const Entry&, bool may_be_private);
  void process(int readable, int writable);

  EventLoop& loop_;
  const FetchOptions& options_;
  EventLoop::Timer timer_;
  ares_channeldata* channel_ = nullptr;
  LruCache<Entry> cache_;
};

}  // namespace seine
