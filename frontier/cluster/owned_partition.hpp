// A node's time with one partition, from its claim until it is handed over or lost.
//
// No request may begin or go on unless `holds`, which turns false well before the lease ends in Redis.
// So the next owner, who waits out each host's delay, never meets this one at a host.
#pragma once

#include <memory>

#include "frontier/cluster/link_sender.hpp"
#include "frontier/cluster/node_parts.hpp"
#include "frontier/runtime/partition.hpp"

namespace seine {

class OwnedPartition final : public Ownership {
 public:
  OwnedPartition(NodeParts&, std::uint32_t partition);

  // False if another node has it.
  bool claim();
  // Loads the partition and its filter, which may take long. Call it once the lease is being renewed.
  void open();
  // The lease was renewed by a call that was made at `asked`.
  void extend(Time asked);
  // From now on it gives no lease, and at `deadline` it ends the transfers under way.
  void begin_leaving(Time deadline) { leaving_at_ = std::min(deadline, leaving_at_.load()); }

  bool holds() const override;
  bool is_lost() const { return store.loss() != RedisStore::Loss::none; }
  bool is_open() const { return open_ && !is_lost(); }
  Time leaving_at() const { return leaving_at_; }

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

  const std::uint32_t number;
  RedisStore store;
  LinkSender mail;
  std::atomic<std::size_t> leases = 0;  // that are out, or being given

 private:
  NodeParts& parts_;
  std::atomic<Time> holds_until_{};
  std::atomic<Time> leaving_at_ = never;
  std::optional<Partition> partition_;
  std::atomic<bool> open_ = false;
};

using OwnedList = std::vector<std::shared_ptr<OwnedPartition>>;

// The partitions that a node has. Any thread may read the list, and one changes it.
class OwnedPartitions {
 public:
  std::shared_ptr<const OwnedList> list() const {
    const std::scoped_lock lock(mutex_);
    return list_;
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
