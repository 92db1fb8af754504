#pragma once

#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace seine {

// Values by name, each with a weight. Past its capacity it drops those that were used longest ago, but never
// the latest. A reference to a value holds until the next call.
template <class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  // Null if there is none.
  Value* find(std::string_view name) {
    const auto found = index_.find(name);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &entries_.front().value;
  }

  // Makes the value if there is none, and gives it this weight.
  Value& put(std::string_view name, std::size_t weight) {
    if (find(name) == nullptr) {
      entries_.push_front({std::string(name), Value(), 0});
      index_.emplace(entries_.front().name, entries_.begin());
    }
    weight_ -= std::exchange(entries_.front().weight, weight);
    weight_ += weight;
    while (weight_ > capacity_ && entries_.size() > 1) erase(entries_.back().name);
    return entries_.front().value;
  }
  Value& operator[](std::string_view name) { return put(name, 1); }

  void erase(std::string_view name) {
    const auto found = index_.find(name);
    if (found == index_.end()) return;
    const auto entry = found->second;
    weight_ -= entry->weight;
    index_.erase(found);
    entries_.erase(entry);
  }

 private:
  struct Entry {
    std::string name;
    Value value;
    std::size_t weight;
  };

  std::size_t capacity_;
  std::size_t weight_ = 0;
  std::list<Entry> entries_;  // the latest first
  std::unordered_map<std::string_view, typename std::list<Entry>::iterator> index_;
};

}  // namespace seine
