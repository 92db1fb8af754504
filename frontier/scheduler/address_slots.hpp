#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

namespace seine {

// The transfers under way to each address, for all partitions of a node. Safe from any thread; slots are
// taken by one at a time.
class AddressSlots {
 public:
  explicit AddressSlots(std::uint32_t limit) : limit_(limit) {}

  void set_limit(std::uint32_t limit) {
    if (limit_.exchange(limit) < limit) ++openings_;
  }
  bool has_room(const std::string& address) const {
    const std::scoped_lock lock(mutex_);
    const auto found = transfers_.find(address);
    return found == transfers_.end() || found->second < limit_;
  }
  void occupy(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    ++transfers_[address];
  }
  void vacate(const std::string& address, std::uint32_t slots) {
    const std::scoped_lock lock(mutex_);
    std::uint32_t& transfers = transfers_[address];
    if (transfers >= limit_) ++openings_;
    if ((transfers -= slots) == 0) transfers_.erase(address);
  }
  // Changes whenever a full address may have room again.
  std::uint64_t openings() const { return openings_; }

 private:
  std::atomic<std::uint32_t> limit_;
  std::atomic<std::uint64_t> openings_ = 0;
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::uint32_t> transfers_;
};

}  // namespace seine
