// How a partition's changes become durable. Any thread may call any of these.
#pragma once

#include "frontier/partition/partition_state.hpp"

namespace seine {

// One partition's sealed batch. The partition seals no other while this lives.
class Commit {
 public:
  // Nothing if nothing has changed.
  static std::optional<Commit> seal(PartitionState&);

  Store& store() const { return state_->store; }
  const Batch& batch() const { return *batch_; }
  std::string manifest() const { return encode(manifest_); }

  // Stores the batches and the manifests, and says of each whether its store has taken it.
  using Writer = std::function<std::vector<bool>(std::span<const Commit>)>;
  static std::vector<bool> write_each(std::span<const Commit>);
  // Syncs the journal once for all, writes them, and lets their partitions go on. A partition whose commit
  // is not taken commits nothing more.
  static void make_durable(std::span<Commit>, Journal*, const Writer&);

  Commit(Commit&& other) noexcept = default;
  ~Commit();

 private:
  Commit(PartitionState&, std::unique_lock<std::mutex> committing);
  void finish();

  PartitionState* state_;
  std::unique_lock<std::mutex> committing_;  // until it is finished
  const Batch* batch_ = nullptr;
  Manifest manifest_;
  UrlLifecycle::Pending pending_;
  std::optional<MessageBatch> messages_;
};

void commit(PartitionState&);
// The same, even if nothing has changed but the journal's mark.
void commit_mark(PartitionState&);
// For long work in one call, which would otherwise gather all its changes in memory.
void commit_if_full(PartitionState&);

// Freezing and saving are slow for a large filter, and hold up nothing else.
bool filter_needs_freezing(PartitionState&);
void freeze_filter(PartitionState&);
bool filter_needs_saving(PartitionState&);
// Shortens the log that a restart replays.
void save_filter(PartitionState&);

}  // namespace seine
