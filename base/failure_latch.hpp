#pragma once

#include <atomic>
#include <exception>
#include <mutex>

namespace seine {

// Keeps the first failure of any thread, for all threads to throw from then on.
class FailureLatch {
 public:
  void set(std::exception_ptr failure) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::move(failure);
    is_set_ = true;
  }
  bool is_set() const { return is_set_; }
  void rethrow() const {
    if (is_set_) std::rethrow_exception(failure_);
  }
  // Runs `work`, and keeps what it throws on the way out.
  template <class Work>
  auto guard(const Work& work) {
    try {
      return work();
    } catch (...) {
      set(std::current_exception());
      throw;
    }
  }

 private:
  std::mutex mutex_;
  std::exception_ptr failure_;  // does not change once `is_set_`
  std::atomic<bool> is_set_ = false;
};

}  // namespace seine
