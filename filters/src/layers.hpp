// The layers of a ScalableBloom, or the one layer of a Bloom.
//
// 1. Layers are numbered from 0 and only added. Those below `first_` are retired, which only a
//    FreezingFilter does, and those below `freed_` are gone.
// 2. A layer's slot is set before `count_` passes its number, and does not change until it is freed.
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
  // Gives the layer that follows those in use, or nothing if none can.
  using Planner = std::function<std::optional<TableSpec>(std::span<const TableSpec>)>;

  Layers(Planner planner, Tables tables);
  Layers(const Layers&) = delete;
  Layers& operator=(const Layers&) = delete;
  ~Layers();

  // Sequentially consistent: the proofs in probe.hpp and freezing_filter.hpp rest on these two.
  std::size_t first() const { return first_.load(); }
  std::size_t count() const { return count_.load(); }
  // Relaxed, since loading a count above `number` has acquired the layer.
  Table& operator[](std::size_t number) const {
    return *slots_[number % max_layers].load(std::memory_order_relaxed);
  }
  std::vector<TableSpec> specs(std::size_t end) const;

  // Makes sure that there are more than `count` layers. Threads that race here each make a layer and all
  // but one throw theirs away, untouched, so that none waits for another.
  void grow_past(std::size_t count);

  // One thread calls these. Between the two, every call that may have read the old `first` must end.
  void retire_below(std::size_t number) { first_ = number; }
  void free_retired();

  // No two inserts overlap, so they need no atomic writes. It changes only while there is no call.
  bool has_one_writer = false;

 private:
  const Planner planner_;
  std::atomic<std::size_t> freed_{0};
  std::atomic<std::size_t> first_{0};
  std::atomic<std::size_t> count_{0};
  std::array<std::atomic<Table*>, max_layers> slots_{};
};

// Places in a layer for the keys that one call may add, and the counts that the call owes the layer.
// A batch so writes to the shared counts a few times, not once for each key.
class Reservation {
 public:
  Reservation(const Layers& layers, Table& layer, std::uint64_t wanted)
      : is_alone(layers.has_one_writer), layer_(layer), places_(wanted) {
    if (layer.spec.last) return;
    std::uint64_t taken = layer.reserved.load(std::memory_order_relaxed);
    do {
      // Only a share of what is left, so that idle reservations do not make the filter grow early.
      const std::uint64_t left = layer.spec.capacity - std::min(taken, layer.spec.capacity);
      places_ = std::min(wanted, (left + 15) / 16);
    } while (places_ > 0 && !is_alone &&
             !layer.reserved.compare_exchange_weak(taken, taken + places_, std::memory_order_relaxed));
  }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (is_alone) {
      add_alone(layer_.keys, keys_);
      add_alone(layer_.in_use, bits_);
      add_alone(layer_.reserved, keys_);
      return;
    }
    if (bits_ > 0) layer_.add_to_counts(keys_, bits_);
    if (places_ > 0 && !layer_.spec.last) layer_.reserved.fetch_sub(places_, std::memory_order_relaxed);
  }

  bool empty() const { return places_ == 0; }
  void add_key_if(bool is_new) {
    places_ -= is_new ? 1 : 0;
    keys_ += is_new ? 1 : 0;
  }
  void add_bits(unsigned bits) { bits_ += bits; }

  const bool is_alone;

 private:
  static void add_alone(auto& count, std::int64_t more) {
    count.store(count.load(std::memory_order_relaxed) + more, std::memory_order_relaxed);
  }

  Table& layer_;
  std::uint64_t places_;
  std::int64_t keys_ = 0;
  std::int64_t bits_ = 0;
};

}  // namespace seine::detail
