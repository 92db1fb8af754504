#pragma once

#include <utility>

#include "storage/store.hpp"

namespace seine {

// The values that were read or written lately, in two generations: when the newer is full, the older goes.
// The caller locks.
class ReadCache {
 public:
  explicit ReadCache(std::size_t bytes_per_generation) : limit_(bytes_per_generation) {}

  // Null if it knows nothing of the key. It may know that the key has no value. Valid until the next call.
  const std::optional<std::string>* find(Table table, Key key) {
    if (const auto found = newer_[table].find(key); found != newer_[table].end()) return &found->second;
    const auto found = older_[table].find(key);
    return found == older_[table].end() ? nullptr : &put(table, key, std::move(found->second));
  }

  const std::optional<std::string>& put(Table table, Key key, std::optional<std::string> value) {
    erase(table, key);
    if (bytes_ >= limit_) {
      older_ = std::exchange(newer_, {});
      bytes_ = 0;
    }
    bytes_ += size_of(value);
    return newer_[table].emplace(key, std::move(value)).first->second;
  }

  void erase(Table table, Key key) {
    older_[table].erase(key);
    if (const auto found = newer_[table].find(key); found != newer_[table].end()) {
      bytes_ -= size_of(found->second);
      newer_[table].erase(found);
    }
  }

  static std::size_t size_of(const std::optional<std::string>& value) {
    return sizeof(Batch::Changes::value_type) + (value ? value->size() : 0);
  }

 private:
  std::size_t limit_;
  std::size_t bytes_ = 0;  // of the newer
  Batch newer_;
  Batch older_;
};

}  // namespace seine
