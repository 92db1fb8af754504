#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/lru_cache.hpp"
#include "crawler/fetch/event_loop.hpp"
#include "crawler/fetch/fetch_options.hpp"
#include "frontier/model/lease.hpp"
#include "frontier/url/url_view.hpp"

struct ares_channeldata;
struct ares_addrinfo;

namespace seine {

// Chooses the one address that a request may connect to. libcurl is given that address and looks
// nothing up, so a second DNS answer cannot slip past the check. For one loop's thread.
class Resolver {
 public:
  // Whether this is a list of DNS servers, as FetchOptions holds one.
  static bool takes_servers(const std::string& list);

  // Throws std::invalid_argument for a list of DNS servers that is none.
  Resolver(EventLoop&, const FetchOptions&);
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;

  // Only the address of the outcome, or else its fault, is set.
  // `done` may be called before this returns. It is not called once the resolver is going away.
  // Only a `trusted` host, which the user has named, may be private or be completed by the search list.
  void resolve(UrlView, bool trusted, std::function<void(Outcome)> done);
  // For a URL that a proxy resolves: its name stands in for an address, unless it is plainly private.
  Outcome check_name(UrlView, bool trusted) const;
  // Nobody answered at the outcome's address. Returns whether the host has another that is worth a try.
  // If not, the outcome becomes the failure that says most about the host.
  bool mark_unreachable(UrlView, bool trusted, Outcome&);

 private:
  struct Address {
    std::string text;
    bool is_public = false;
  };
  struct Entry {
    std::vector<Address> addresses;  // in the order to try them
    std::chrono::steady_clock::time_point expires;
    std::unique_ptr<Outcome> failure;  // of those that were unreachable
  };
  struct Query;
  // c-ares has its options for a whole channel.
  enum class Lookup : std::uint8_t {
    exact,
    with_search_list,
    diagnosis,  // passes on a server's error, where the others try the next server and then name no cause
  };
  struct Channel {
    Resolver* resolver = nullptr;
    std::shared_ptr<ares_channeldata> handle;  // made when it is first needed
  };

  const std::vector<std::string>* given_addresses(UrlView) const;
  ares_channeldata* channel(Lookup);
  void look_up(Query);
  void finish(Query&, int status, const ares_addrinfo*);
  Entry& remember(const std::string& key, const std::vector<std::string>& addresses,
                  std::chrono::seconds ttl);
  static Outcome choose(const Entry&, bool may_be_private);
  void process(ares_channeldata*, int readable, int writable);

  EventLoop& loop_;
  const FetchOptions& options_;
  EventLoop::Timer timer_;
  std::array<Channel, 3> channels_;  // by Lookup
  LruCache<Entry> cache_;
};

}  // namespace seine
