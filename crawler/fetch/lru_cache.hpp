#pragma once

#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace seine {

// Values by name. Past its capacity it drops the one that was used longest ago.
template <class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  // Makes the value if there is none. The reference holds until the next call.
  Value& operator[](std::string_view name) {
    if (const auto found = index_.find(name); found != index_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
    } else {
      if (entries_.size() == capacity_) {
        index_.erase(entries_.back().first);
        entries_.pop_back();
      }
      entries_.emplace_front(name, Value());
      index_.emplace(entries_.front().first, entries_.begin());
    }
    return entries_.front().second;
  }

 private:
  using Entries = std::list<std::pair<std::string, Value>>;

  std::size_t capacity_;
  Entries entries_;  // the latest first
  std::unordered_map<std::string_view, typename Entries::iterator> index_;
};

}  // namespace seine
