#pragma once

#include <boost/json/object.hpp>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <variant>

namespace seine::render {

using SteadyClock = std::chrono::steady_clock;

// What other threads have for the thread of one tab: the browser's messages, and tasks to run.
class Inbox {
 public:
  using Item = std::variant<boost::json::object, std::function<void()>>;

  void push(Item item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
    changed_.notify_one();
  }
  // The browser is gone.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_one();
  }
  bool is_closed() const {
    const std::scoped_lock lock(mutex_);
    return is_closed_;
  }
  // Nothing if it is closed, or is still empty at that time.
  std::optional<Item> pop(SteadyClock::time_point until) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_until(lock, until, [&] { return is_closed_ || !items_.empty(); }) || is_closed_)
      return {};
    Item item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  bool is_closed_ = false;
};

}  // namespace seine::render
