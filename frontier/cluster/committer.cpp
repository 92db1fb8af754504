#include "frontier/cluster/committer.hpp"

#include <algorithm>

namespace seine {
namespace {

using namespace std::chrono_literals;

// Longer than a replica lags in practice. At the end nobody wants to wait that long, and little is being
// written, so there it covers the second that an append-only file may lose.
constexpr Duration retention_time = 60s;
constexpr Duration retention_time_at_the_end = 2s;
constexpr Duration longest_reading = 500ms;
constexpr std::size_t most_seed_bytes_kept = 64 << 20;

OwnedList open_ones(OwnedList partitions) {
  std::erase_if(partitions, [](const auto& owned) { return !owned->is_open(); });
  return partitions;
}

}  // namespace

void Committer::run() {
  const std::scoped_lock lock(mutex_);
  const OwnedList partitions = open_ones(*partitions_.list());
  read_inboxes(partitions);
  unsealed_pages_ = 0;
  commit(partitions);
  deliver(partitions);
}

void Committer::settle(const OwnedList& partitions) {
  const std::scoped_lock lock(mutex_);
  for (const auto& owned : partitions) owned->with_partition([](Partition& partition) { partition.stop(); });
  commit(partitions);
}

void Committer::read_inboxes(const OwnedList& partitions) try {
  std::vector<RedisCall> calls;
  for (const auto& owned : partitions) calls.push_back(inbox_reading(parts_.crawl.keys(), owned->number));
  std::vector<RedisReply> replies = parts_.crawl.client().try_once(calls);
  // Seeds among this mail were announced before they were sent, so a member list from now tells of them.
  if (std::ranges::any_of(replies, [](const RedisReply& reply) { return !reply.items.empty(); }))
    heartbeat_.announce();
  heartbeat_.catch_up_on_scope();

  // A flood of mail must not hold up the commits. Each round begins with another partition.
  const Time deadline = parts_.clock.now() + longest_reading;
  ++rounds_;
  for (std::size_t step = 0; step < partitions.size(); ++step) {
    const std::size_t i = (rounds_ + step) % partitions.size();
    if (partitions[i]->leaving_at() != never) continue;
    partitions[i]->with_partition([&](Partition& partition) {
      for (const InboxEntry& entry : inbox_entries(std::move(replies[i]))) {
        if (partition.batch_fill() == BatchFill::full || parts_.clock.now() > deadline) break;
        partition.receive(entry.id, decode_messages(entry.bytes));
      }
    });
  }
} catch (const RedisError&) {
  // The mail stays for the next round.
}

void Committer::commit(const OwnedList& partitions) {
  std::vector<std::pair<OwnedPartition*, std::unique_ptr<Partition::Commit>>> commits;
  JournalEntries entries;
  std::vector<RedisCall> calls;
  for (const auto& owned : partitions) {
    owned->with_partition([&](Partition& partition) {
      auto commit = partition.begin_commit();
      // Asked after sealing: a failed read marks the store before it leaves a change half made.
      if (!commit || owned->is_lost()) return;
      std::ranges::move(commit->pending.reports, std::back_inserter(entries.reports));
      std::ranges::move(commit->pending.skips, std::back_inserter(entries.skips));
      calls.push_back(owned->store.commit_call(*commit->batch, encode(commit->manifest)));
      commits.emplace_back(owned.get(), std::move(commit));
    });
  }
  std::ranges::stable_sort(entries.reports, {}, &Report::time);
  parts_.journal.sync(entries);

  std::vector<RedisReply> replies;
  try {
    replies = parts_.crawl.client().run(calls, parts_.outage.patience());
  } catch (...) {
    for (const auto& [owned, commit] : commits) owned->store.abandon();
    throw;
  }
  for (std::size_t i = 0; i < commits.size(); ++i) {
    auto& [owned, commit] = commits[i];
    if (owned->store.committed(*commit->batch, replies[i])) commit->finish();
  }
}

void Committer::deliver(const OwnedList& partitions) {
  const Duration kept = winding_down_ ? retention_time_at_the_end : retention_time;
  std::vector<std::pair<LinkSender*, LinkSender::Retention>> bags = {
      {&seeds_.mail(), {kept, most_seed_bytes_kept}}};
  // A partition whose last commits are lost must not send their batches, which would pass over earlier ones.
  for (const auto& owned : heartbeat_.has_renewed_since_failover() ? open_ones(partitions) : OwnedList())
    bags.emplace_back(&owned->mail, LinkSender::Retention{kept});
  LinkSender::deliver(bags, parts_.crawl.client(), parts_.crawl.keys(), parts_.clock.now());

  for (const auto& owned : partitions) {
    owned->with_partition(
        [&](Partition& partition) { partition.drop_from_outbox(owned->mail.take_finished()); });
    if (owned->mail.take_loss()) {
      parts_.options.frontier.notify(
          "Part of Redis has lost more than its last minute. Links that were sent to it in that time "
          "are missing from the crawl and from its books.");
    }
  }
  try {
    seeds_.tidy();
  } catch (const RedisError&) {
    // The next run reads the list again, which does no harm.
  }
}

}  // namespace seine
