// Lets one thread wait for the calls that are under way, while new ones go on and take no lock.
//
// Calls count themselves on one of two sides. `drain` sends newcomers to the other side and waits for the
// old one to empty. Every access is sequentially consistent: a newcomer that read the old side has either
// been counted by the time `drain` looks, or sees the switch and moves over.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace seine::detail {

class Gate {
  using Count = std::atomic<std::uint32_t>;
  struct Leave {
    void operator()(Count* count) const {
      if (--*count == 0) count->notify_all();
    }
  };

 public:
  // A call lasts as long as this.
  using Pass = std::unique_ptr<Count, Leave>;

  Pass enter() {
    static std::atomic<std::size_t> threads = 0;
    thread_local const std::size_t thread = threads++;
    for (Stripe& stripe = stripes_[thread % stripes_.size()];;) {
      const std::size_t side = side_;
      ++stripe.inside[side];
      Pass pass(&stripe.inside[side]);
      if (side_ == side) return pass;
    }
  }

  // Returns once every pass handed out before the call is gone. The caller holds none.
  void drain() {
    const std::scoped_lock one_at_a_time(draining_);
    const std::size_t side = side_.fetch_xor(1);
    for (Stripe& stripe : stripes_) {
      Count& old = stripe.inside[side];
      for (std::uint32_t count = old; count != 0; count = old) old.wait(count);
    }
  }

 private:
  // Threads are spread over these, so that they seldom write to one cache line.
  struct alignas(64) Stripe {
    std::array<Count, 2> inside{};
  };

  std::array<Stripe, 8> stripes_{};
  std::atomic<std::size_t> side_ = 0;
  std::mutex draining_;
};

}  // namespace seine::detail
