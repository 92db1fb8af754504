// Runs a list through three stages on oneTBB's threads, batch by batch.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace seine {

// The stages of a Pipeline, over batches that are numbered from 0 to `slots` - 1. It is no template, so that
// oneTBB's headers are compiled once.
void run_stages(std::size_t slots, const std::function<bool(std::size_t)>& read,
                const std::function<void(std::size_t)>& transform,
                const std::function<void(std::size_t)>& write);

// Batches are reused, so they keep their memory and their last contents.
template <class Batch>
class Pipeline {
 public:
  explicit Pipeline(std::size_t batches_at_once = 8) : slots_(batches_at_once) {}

  // `read` fills one batch at a time, and returns false when nothing is left. `transform` works on several at
  // once. `write` gets one at a time, in the order of reading. Each may run on any thread.
  // An exception from a stage drops the batches under way, and is rethrown once every stage has returned.
  void run(const auto& read, const auto& transform, const auto& write) {
    const auto on_slot = [this](const auto& stage) {
      return [this, &stage](std::size_t slot) { return stage(slots_[slot].batch); };
    };
    run_stages(slots_.size(), on_slot(read), on_slot(transform), on_slot(write));
  }
  // The same on the calling thread alone.
  void run_serially(const auto& read, const auto& transform, const auto& write) {
    for (Batch& batch = slots_[0].batch; read(batch); write(batch)) transform(batch);
  }

 private:
  // Neighbours are written by different threads, and must not share a cache line.
  struct alignas(64) Slot {
    Batch batch;
  };
  std::vector<Slot> slots_;
};

}  // namespace seine
