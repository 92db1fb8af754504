// Keys on their way from the threads that insert them to the one that writes them to disk.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "core.hpp"

namespace seine::detail {

class KeyQueue {
 public:
  KeyQueue() = default;
  KeyQueue(const KeyQueue&) = delete;
  KeyQueue& operator=(const KeyQueue&) = delete;
  ~KeyQueue();

  // Lock-free apart from the allocator, and safe from any thread. Throws std::bad_alloc.
  void push(std::span<const Hash128> keys);
  // Of all that was pushed since the last `clear`. These two are safe from any thread too.
  std::uint64_t size() const { return size_.load(std::memory_order_relaxed); }
  std::uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

  // Returns every key whose push has returned, after those that the last call returned. They stay until
  // `clear`, and may be reordered. One thread at a time calls these two.
  std::span<Hash128> collect();
  void clear();

 private:
  struct Batch;

  std::atomic<Batch*> pushed_ = nullptr;
  std::atomic<std::uint64_t> size_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  Batch* taken_ = nullptr;  // not null after a call only if memory ran out
  std::vector<Hash128> collected_;
};

}  // namespace seine::detail
