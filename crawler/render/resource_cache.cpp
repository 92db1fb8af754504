#include "crawler/render/resource_cache.hpp"

#include <algorithm>

namespace seine::render {
namespace {

constexpr std::uint32_t failures_before_giving_up = 3;  // as many as one page has tries
constexpr Duration first_rest = std::chrono::seconds(10);

// All that the answer may depend on, but for the cookies: the crawl is one visitor.
std::string cache_key(const ResourceRequest& request, ResourceKind kind) {
  std::string key =
      request.url + (request.first_party ? " 1" : " 3") + std::to_string(static_cast<int>(kind));
  for (const std::string& line : request.headers) key.append("\n").append(line);
  return key;
}

}  // namespace

void ResourceCache::get(ResourceRequest request, ResourceKind kind, ResourceFetcher& fetcher, Waiter waiter) {
  const std::string key = cache_key(request, kind);
  {
    const std::scoped_lock lock(mutex_);
    if (const Entry* entry = kept(kind).find(key); entry != nullptr && clock_.now() < entry->expires)
      return waiter.answer(entry->reply, false);
    const auto [waiters, is_first] = under_way_.try_emplace(key);
    waiters->second.push_back(std::move(waiter));
    if (!is_first) return;
  }
  request.is_awaited = [this, key] { return is_awaited(key); };
  request.answer = [this, key, kind](const Resource& resource) { finish(key, kind, resource); };
  fetcher.fetch_resource(std::make_shared<ResourceRequest>(std::move(request)));
}

// A request that nobody waits for ends here, so that no later page joins it.
bool ResourceCache::is_awaited(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::any_of(under_way_.at(key), [](const Waiter& waiter) { return !waiter.page.expired(); }))
    return true;
  under_way_.erase(key);
  return false;
}

void ResourceCache::finish(const std::string& key, ResourceKind kind, const Resource& resource) {
  constexpr std::size_t bytes_of_an_entry = 300;
  const auto reply = std::make_shared<BrowserReply>(resource, kind);
  const std::scoped_lock lock(mutex_);
  Time expires = lifetime_ ? clock_.now() + *lifetime_ : never;
  History& history = histories_[key.substr(0, key.find_first_of("? "))];
  if (reply->passing_fault() == Fault::none) {
    history.has_worked = true;
  } else if (!history.has_worked && ++history.failures > failures_before_giving_up) {
    reply->keeps_failing = true;
    const int doublings = static_cast<int>(std::min(history.failures - failures_before_giving_up - 1, 6U));
    expires = clock_.now() + first_rest * (1 << doublings);
  }
  if (reply->may_be_kept || reply->keeps_failing) {
    const std::size_t bytes = bytes_of_an_entry + key.size() + reply->headers.size() + reply->body.size();
    kept(kind).put(key, bytes) = {reply, expires};
  }
  for (const Waiter& waiter : under_way_.at(key)) waiter.answer(reply, true);
  under_way_.erase(key);
}

}  // namespace seine::render
