// Lets one thread wait for the admissions that are under way, while new ones go on and take no lock.
//
// Admissions count themselves on one of two sides. `drain` sends newcomers to the other side and waits
// for the old one to empty. Every access is sequentially consistent: a newcomer that read the old side
// has either been counted by the time `drain` looks, or sees the switch and moves over.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace seine {

class AdmissionGate {
  using Count = std::atomic<std::uint32_t>;
  struct Leave {
    void operator()(Count* count) const {
      if (--*count == 0) count->notify_all();
    }
  };

 public:
  // An admission lasts as long as this.
  using Pass = std::unique_ptr<Count, Leave>;

  Pass enter() {
    for (;;) {
      const std::size_t side = side_;
      ++inside_[side];
      Pass pass(&inside_[side]);
      if (side_ == side) return pass;
    }
  }

  // Returns once every pass handed out before the call is gone. The caller holds none.
  void drain() {
    const std::scoped_lock one_at_a_time(draining_);
    Count& old = inside_[side_.fetch_xor(1)];
    for (std::uint32_t count = old; count != 0; count = old) old.wait(count);
  }

 private:
  std::array<Count, 2> inside_{};
  std::atomic<std::size_t> side_ = 0;
  std::mutex draining_;
};

}  // namespace seine
