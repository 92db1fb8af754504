#pragma once

#include <memory>

#include "frontier/partition/partition.hpp"

namespace seine {

// A partition for as long as a runtime has it. One that can be taken away overrides the virtual methods.
class OwnedPartition : public Ownership {
 public:
  // Its store refuses it, so it commits nothing more.
  virtual bool is_lost() const { return false; }
  // It is about to be handed over.
  virtual bool is_leaving() const { return false; }
  virtual bool gives_leases() const { return true; }

  // Once. Loading the filter may take long.
  Partition& open(Store& store, const Clock& clock, FrontierOptions options, Journal* journal) {
    Partition& partition = partition_.emplace(store, clock, std::move(options), journal);
    open_ = true;
    return partition;
  }
  bool is_open() const { return open_ && !is_lost(); }
  bool is_open_as(std::uint32_t number) const { return is_open() && partition_->number() == number; }

  // Runs `work` on the partition, if it is open. A store that is lost meanwhile may leave the partition half
  // changed. That is harmless, since it commits nothing more.
  template <class Work>
  void with_partition(const Work& work) {
    try {
      if (is_open()) work(*partition_);
    } catch (...) {
      if (!is_lost()) throw;
    }
  }

  std::atomic<std::size_t> leases = 0;  // that were given or are being given, less those completed

 protected:
  // For a subclass that has the partition's store, and so has to end the partition first.
  void discard() { partition_.reset(); }

 private:
  std::optional<Partition> partition_;
  std::atomic<bool> open_ = false;
};

using OwnedList = std::vector<std::shared_ptr<OwnedPartition>>;

// The partitions that a runtime has. Any thread may read the list, and one changes it.
class PartitionSet {
 public:
  std::shared_ptr<const OwnedList> list() const {
    const std::scoped_lock lock(mutex_);
    return list_;
  }
  // Null unless it is open.
  std::shared_ptr<OwnedPartition> find(std::uint32_t number) const {
    for (const auto all = list(); const auto& owned : *all) {
      if (owned->is_open_as(number)) return owned;
    }
    return nullptr;
  }

  void add(std::shared_ptr<OwnedPartition> owned) {
    OwnedList longer = *list();
    longer.push_back(std::move(owned));
    replace(std::move(longer));
  }
  void remove(const std::shared_ptr<OwnedPartition>& owned) {
    OwnedList shorter = *list();
    std::erase(shorter, owned);
    replace(std::move(shorter));
  }

 private:
  void replace(OwnedList list) {
    auto other = std::make_shared<const OwnedList>(std::move(list));
    const std::scoped_lock lock(mutex_);
    list_.swap(other);
  }

  mutable std::mutex mutex_;
  std::shared_ptr<const OwnedList> list_ = std::make_shared<OwnedList>();
};

}  // namespace seine
