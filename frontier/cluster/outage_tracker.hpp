#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "base/clock.hpp"
#include "frontier/model/notice.hpp"
#include "storage/redis/client.hpp"

namespace seine {

// Whether any of a node's threads is waiting for Redis. It tells the user when that begins and ends.
class OutageTracker {
  struct End {
    void operator()(OutageTracker* outage) const { outage->end(); }
  };

 public:
  // The outage lasts while any of these does.
  using Wait = std::unique_ptr<OutageTracker, End>;

  OutageTracker(const Clock& clock, Notify notify) : clock_(clock), notify_(std::move(notify)) {}

  bool on() const { return waits_ > 0; }
  Time last_end() const { return last_end_; }
  Wait begin(const std::string& why);

  // For a call that has to get through. It gives up only after `give_up_at`.
  RedisWaiting patience();
  // Calls `work` until it throws no StoreUnavailable.
  template <class Work>
  auto retry(const Work& work) {
    constexpr std::chrono::milliseconds pause(100);
    const RedisWaiting waiting = patience();
    for (auto so_far = pause;; so_far += pause) {
      try {
        return work();
      } catch (const StoreUnavailable& trouble) {
        waiting(trouble.what(), so_far);
      }
      std::this_thread::sleep_for(pause);
    }
  }
  // An earlier time stands.
  void give_up_at(Time time) {
    const std::scoped_lock lock(mutex_);
    give_up_at_ = std::min(time, give_up_at_.load());
  }
  bool has_given_up() const { return clock_.now() >= give_up_at_.load(); }

 private:
  void end();

  const Clock& clock_;
  const Notify notify_;
  std::mutex mutex_;  // keeps the messages in order
  std::atomic<std::size_t> waits_ = 0;
  std::atomic<Time> last_end_{};
  std::atomic<Time> give_up_at_ = never;
};

}  // namespace seine
