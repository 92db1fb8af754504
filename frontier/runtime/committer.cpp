#include "frontier/runtime/committer.hpp"

namespace seine {

void Committer::run_round() {
  const std::scoped_lock lock(mutex_);
  router_.receive();
  unsealed_pages_ = 0;
  commit_together(*partitions_.list());
  router_.send();
}

void Committer::stop_and_commit(const OwnedList& partitions) {
  const std::scoped_lock lock(mutex_);
  for (const auto& owned : partitions) owned->with_partition([](Partition& partition) { partition.stop(); });
  commit_together(partitions);
}

void Committer::commit_together(const OwnedList& partitions) {
  std::vector<Commit> commits;
  for (const auto& owned : partitions) {
    owned->with_partition([&](Partition& partition) {
      // Asked after sealing: a failed read marks the store before it leaves a change half made.
      if (auto commit = Commit::seal(partition.state()); commit && !owned->is_lost())
        commits.push_back(std::move(*commit));
    });
  }
  Commit::make_durable(commits, journal_, [&](std::span<const Commit> all) { return assignor_.write(all); });
}

void Committer::start_due_save() {
  if (saving_.valid() && saving_.wait_for(Duration()) != std::future_status::ready) return;
  wait_for_save();
  for (const auto partitions = partitions_.list(); const auto& owned : *partitions) {
    if (saving_.valid() || owned->is_leaving() || assignor_.waits_for_store()) continue;
    owned->with_partition([&](Partition& partition) {
      if (!filter_needs_saving(partition.state())) return;
      saving_ = std::async(std::launch::async, [owned] {
        owned->with_partition([](Partition& it) { save_filter(it.state()); });
      });
    });
  }
}

void Committer::wait_for_save() {
  if (saving_.valid()) saving_.get();
}

}  // namespace seine
