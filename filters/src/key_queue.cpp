#include "key_queue.hpp"

#include <memory>
#include <utility>

namespace seine::detail {

// The keys follow it in one allocation.
struct KeyQueue::Batch {
  static constexpr std::uint64_t overhead = 32;  // this, and the allocator's own header

  std::span<Hash128> keys() { return {reinterpret_cast<Hash128*>(this + 1), count}; }

  Batch* next;
  std::size_t count;
};

KeyQueue::~KeyQueue() {
  for (Batch* batch : {taken_, pushed_.load()}) {
    while (batch != nullptr) ::operator delete(std::exchange(batch, batch->next));
  }
}

void KeyQueue::push(std::span<const Hash128> keys) {
  if (keys.empty()) return;
  auto* batch = new (::operator new(sizeof(Batch) + keys.size_bytes())) Batch{pushed_.load(), keys.size()};
  std::uninitialized_copy(keys.begin(), keys.end(), batch->keys().begin());
  // Counted first, so that the counts never dip below zero.
  size_.fetch_add(keys.size(), std::memory_order_relaxed);
  bytes_.fetch_add(keys.size_bytes() + Batch::overhead, std::memory_order_relaxed);
  while (!pushed_.compare_exchange_weak(batch->next, batch)) {
  }
}

std::span<Hash128> KeyQueue::collect() {
  const auto move_taken = [&] {
    while (taken_ != nullptr) {
      collected_.insert(collected_.end(), taken_->keys().begin(), taken_->keys().end());
      ::operator delete(std::exchange(taken_, taken_->next));
      bytes_.fetch_sub(Batch::overhead, std::memory_order_relaxed);
    }
  };
  move_taken();
  taken_ = pushed_.exchange(nullptr);
  if (collected_.empty()) collected_.reserve(size());
  move_taken();
  return collected_;
}

void KeyQueue::clear() {
  size_.fetch_sub(collected_.size(), std::memory_order_relaxed);
  bytes_.fetch_sub(sizeof(Hash128) * collected_.size(), std::memory_order_relaxed);
  collected_ = std::vector<Hash128>();
}

}  // namespace seine::detail
