#include "frontier/cluster/outage_tracker.hpp"

namespace seine {

OutageTracker::Wait OutageTracker::begin(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  if (waits_++ == 0) notify_({Notice::store_unavailable, why});
  return Wait(this);
}

void OutageTracker::end() {
  const std::scoped_lock lock(mutex_);
  last_end_ = clock_.now();
  if (--waits_ == 0 && give_up_at_.load() == never) notify_({Notice::store_back});
}

RedisWaiting OutageTracker::patience() {
  // A slot that moves, or a connection that has to be made again, is not worth a word.
  static constexpr std::chrono::milliseconds unremarkable(300);
  return [this, wait = std::make_shared<Wait>()](const std::string& why, std::chrono::milliseconds so_far) {
    if (has_given_up()) throw StoreUnavailable(why);
    if (so_far >= unremarkable && !*wait) *wait = begin(why);
  };
}

}  // namespace seine
