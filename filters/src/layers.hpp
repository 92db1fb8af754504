// The layers of a ScalableBloom, or the one layer of a Bloom.
//
// 1. Layers are only added, and live as long as the filter.
// 2. `slots_[i]` is set before `count_` passes i, and never changes.
// 3. A layer that may be followed holds no more keys than its capacity: an insert reserves its place first.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "core.hpp"
#include "growth.hpp"

namespace seine::detail {

class Layers {
 public:
  Layers(const FilterOptions& options, Tables tables);
  Layers(const Layers&) = delete;
  Layers& operator=(const Layers&) = delete;
  ~Layers();

  // Sequentially consistent: the handover in probe.hpp rests on it.
  std::size_t count() const { return count_.load(); }
  // Relaxed, since loading a count above `index` has acquired the layer.
  Table& operator[](std::size_t index) const { return *slots_[index].load(std::memory_order_relaxed); }

  // Makes sure that there are more than `count` layers. Threads that race here each make a layer and all
  // but one throw theirs away, untouched, so that none waits for another.
  void grow_past(std::size_t count);

  std::uint64_t room() const;

 private:
  std::uint64_t bytes_below(std::size_t count) const;

  const FilterOptions options_;
  std::atomic<std::size_t> count_{0};
  std::array<std::atomic<Table*>, max_layers> slots_{};
  // Under a memory limit, the capacity of each layer that is still to come.
  std::array<std::uint64_t, max_layers> planned_{};
};

// Places in a layer for the keys that one call may add, and the counts that the call owes the layer.
// A batch so writes to the shared counts a few times, not once for each key.
class Reservation {
 public:
  Reservation(Table& layer, std::uint64_t wanted) : layer_(layer), places_(wanted) {
    if (layer.spec.last) return;
    std::uint64_t taken = layer.reserved.load(std::memory_order_relaxed);
    do {
      // Only a share of what is left, so that idle reservations do not make the filter grow early.
      const std::uint64_t left = layer.spec.capacity - std::min(taken, layer.spec.capacity);
      places_ = std::min(wanted, (left + 15) / 16);
    } while (places_ > 0 &&
             !layer.reserved.compare_exchange_weak(taken, taken + places_, std::memory_order_relaxed));
  }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (bits_ > 0) layer_.add_to_counts(keys_, bits_);
    if (places_ > 0 && !layer_.spec.last) layer_.reserved.fetch_sub(places_, std::memory_order_relaxed);
  }

  bool empty() const { return places_ == 0; }
  void add_key() {
    --places_;
    ++keys_;
  }
  void add_bits(unsigned bits) { bits_ += bits; }

 private:
  Table& layer_;
  std::uint64_t places_;
  std::int64_t keys_ = 0;
  std::int64_t bits_ = 0;
};

TableSpec spec_of(const LayerPlan& plan);

}  // namespace seine::detail
