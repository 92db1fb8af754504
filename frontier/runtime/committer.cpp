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

void Committer::start_freezing() { start_if_idle(freezing_, filter_needs_freezing, freeze_filter); }

void Committer::start_saving() { start_if_idle(saving_, filter_needs_saving, save_filter); }

void Committer::start_if_idle(std::future<void>& running, bool (*is_due)(PartitionState&),
                              void (*work)(PartitionState&)) {
  if (running.valid() && running.wait_for(Duration()) != std::future_status::ready) return;
  if (running.valid()) running.get();
  OwnedList due;
  for (const auto partitions = partitions_.list(); const auto& owned : *partitions) {
    owned->with_partition([&](Partition& partition) {
      if (is_due(partition.state())) due.push_back(owned);
    });
  }
  if (due.empty() || assignor_.waits_for_store()) return;
  running = std::async(std::launch::async, [due = std::move(due), work] {
    for (const auto& owned : due) {
      if (!owned->is_leaving()) owned->with_partition([&](Partition& it) { work(it.state()); });
    }
  });
}

void Committer::wait_for_filter_work() {
  for (std::future<void>* running : {&freezing_, &saving_}) {
    if (running->valid()) running->get();
  }
}

}  // namespace seine
