#pragma once

#include <map>
#include <mutex>

#include "base/clock.hpp"
#include "base/lru_cache.hpp"
#include "crawler/render/browser_reply.hpp"

namespace seine::render {

// Lets one request serve all pages that ask for the same thing, at once or later. It also keeps, for a
// growing time, the failure of what has never worked, or each page would bring its host a new 503 to slow
// down for. Safe from any thread.
class ResourceCache {
 public:
  struct Waiter {
    std::weak_ptr<void> page;  // once that has expired, it needs no answer
    // From any thread. A reply that is not `fresh` has been kept from an earlier request.
    std::function<void(std::shared_ptr<const BrowserReply>, bool fresh)> answer;
  };

  // Without a `lifetime`, a reply leaves only to make room.
  ResourceCache(const Clock& clock, std::optional<Duration> lifetime) : clock_(clock), lifetime_(lifetime) {}

  void get(ResourceRequest, ResourceKind, ResourceFetcher&, Waiter);

 private:
  struct Entry {
    std::shared_ptr<const BrowserReply> reply;
    Time expires;
  };
  // Of all URLs with one path.
  struct History {
    bool has_worked = false;
    std::uint32_t failures = 0;
  };

  LruCache<Entry>& kept(ResourceKind kind) { return kind == ResourceKind::file ? files_ : data_; }
  bool is_awaited(const std::string& key);
  void finish(const std::string& key, ResourceKind, const Resource&);

  const Clock& clock_;
  const std::optional<Duration> lifetime_;

  std::mutex mutex_;  // guards the rest
  // Apart, so that the data of single pages does not push out the scripts that all share.
  LruCache<Entry> files_{128 << 20};
  LruCache<Entry> data_{16 << 20};
  LruCache<History> histories_{10'000};
  std::map<std::string, std::vector<Waiter>> under_way_;
};

}  // namespace seine::render
