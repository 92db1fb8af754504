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

void Committer::start_filter_work() {
  if (filter_work_.valid() && filter_work_.wait_for(Duration()) != std::future_status::ready) return;
  wait_for_filter_work();
  OwnedList due;
  for (const auto partitions = partitions_.list(); const auto& owned : *partitions) {
    owned->with_partition([&](Partition& partition) {
      if (filter_needs_work(partition.state())) due.push_back(owned);
    });
  }
  if (due.empty() || assignor_.waits_for_store()) return;
  filter_work_ = std::async(std::launch::async, [due = std::move(due)] {
    for (const auto& owned : due) {
      if (!owned->is_leaving()) owned->with_partition([](Partition& it) { maintain_filter(it.state()); });
    }
  });
}

void Committer::wait_for_filter_work() {
  if (filter_work_.valid()) filter_work_.get();
}

}  // namespace seine
