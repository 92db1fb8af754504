#pragma once

#include <utility>

#include "storage/store.hpp"

namespace seine {

// The values that were read or written lately, in two generations: when the newer is full, the older goes.
// The caller locks.
class ReadCache {
 public:
  explicit ReadCache(std::size_t bytes_per_generation) : limit_(bytes_per_generation) {}

  // False if it knows nothing of the key. It may know that the key has no value.
  bool find(Table table, Key key, std::optional<std::string>& value) {
    if (const auto found = newer_[table].find(key); found != newer_[table].end()) {
      value = found->second;
      return true;
    }
    const auto found = older_[table].find(key);
    if (found == older_[table].end()) return false;
    value = std::move(found->second);
    put(table, key, value);
    return true;
  }

  void put(Table table, Key key, const std::optional<std::string>& value) {
    erase(table, key);
    if (bytes_ >= limit_) {
      older_ = std::exchange(newer_, {});
      bytes_ = 0;
    }
    newer_[table].emplace(key, value);
    bytes_ += size_of(value);
  }

  void erase(Table table, Key key) {
    older_[table].erase(key);
    if (const auto found = newer_[table].find(key); found != newer_[table].end()) {
      bytes_ -= size_of(found->second);
      newer_[table].erase(found);
    }
  }

 private:
  static std::size_t size_of(const std::optional<std::string>& value) {
    return sizeof(Batch::Changes::value_type) + (value ? value->size() : 0);
  }

  std::size_t limit_;
  std::size_t bytes_ = 0;  // of the newer
  Batch newer_;
  Batch older_;
};

}  // namespace seine
