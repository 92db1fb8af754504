#include "frontier/cluster/rounds.hpp"

#include <algorithm>

namespace seine {
namespace {

using namespace std::chrono_literals;

// Longer than a replica lags in practice. At the end nobody wants to wait that long, and little is being
// written, so there it covers the second that an append-only file may lose.
constexpr Duration mail_kept = 60s;
constexpr Duration mail_kept_at_the_end = 2s;
constexpr Duration longest_reading = 500ms;
constexpr std::size_t most_seed_bytes_kept = 64 << 20;

TenureList open_ones(TenureList tenures) {
  std::erase_if(tenures, [](const auto& tenure) { return !tenure->is_open(); });
  return tenures;
}

}  // namespace

void Rounds::run() {
  const std::scoped_lock lock(mutex_);
  const TenureList tenures = open_ones(*tenures_.list());
  read_inboxes(tenures);
  unsealed_pages_ = 0;
  commit(tenures);
  deliver(tenures);
}

void Rounds::settle(const TenureList& tenures) {
  const std::scoped_lock lock(mutex_);
  for (const auto& tenure : tenures) tenure->with_partition([](Partition& partition) { partition.stop(); });
  commit(tenures);
}

void Rounds::read_inboxes(const TenureList& tenures) try {
  std::vector<RedisCall> calls;
  for (const auto& tenure : tenures) calls.push_back(inbox_reading(parts_.crawl.keys(), tenure->number));
  std::vector<RedisReply> replies = parts_.crawl.client().try_once(calls);
  // Seeds among this mail were announced before they were sent, so a roster from now tells of them.
  if (std::ranges::any_of(replies, [](const RedisReply& reply) { return !reply.items.empty(); }))
    attendance_.attend();
  attendance_.catch_up_on_scope();

  // A flood of mail must not hold up the commits. Each round begins with another partition.
  const Time deadline = parts_.clock.now() + longest_reading;
  ++rounds_;
  for (std::size_t step = 0; step < tenures.size(); ++step) {
    const std::size_t i = (rounds_ + step) % tenures.size();
    if (tenures[i]->leaving_at() != never) continue;
    tenures[i]->with_partition([&](Partition& partition) {
      for (const InboxEntry& entry : inbox_entries(std::move(replies[i]))) {
        if (partition.backlog() == Backlog::full || parts_.clock.now() > deadline) break;
        partition.receive(entry.id, parcels_in(entry.bytes));
      }
    });
  }
} catch (const RedisTrouble&) {
  // The mail stays for the next round.
}

void Rounds::commit(const TenureList& tenures) {
  std::vector<std::pair<Tenure*, std::unique_ptr<Partition::Commit>>> commits;
  JournalEntries entries;
  std::vector<RedisCall> calls;
  for (const auto& tenure : tenures) {
    tenure->with_partition([&](Partition& partition) {
      auto commit = partition.begin_commit();
      // Asked after sealing: a failed read marks the store before it leaves a change half made.
      if (!commit || tenure->is_lost()) return;
      std::ranges::move(commit->pending.reports, std::back_inserter(entries.reports));
      std::ranges::move(commit->pending.skips, std::back_inserter(entries.skips));
      calls.push_back(tenure->store.commit_call(*commit->batch, encode(commit->summary)));
      commits.emplace_back(tenure.get(), std::move(commit));
    });
  }
  std::ranges::stable_sort(entries.reports, {}, &Report::time);
  parts_.journal.sync(entries);

  std::vector<RedisReply> replies;
  try {
    replies = parts_.crawl.client().run(calls, parts_.outage.patience());
  } catch (...) {
    for (const auto& [tenure, commit] : commits) tenure->store.abandon();
    throw;
  }
  for (std::size_t i = 0; i < commits.size(); ++i) {
    auto& [tenure, commit] = commits[i];
    if (tenure->store.committed(*commit->batch, replies[i])) commit->finish();
  }
}

void Rounds::deliver(const TenureList& tenures) {
  const Duration kept = winding_down_ ? mail_kept_at_the_end : mail_kept;
  std::vector<std::pair<Mailbag*, Mailbag::Keeping>> bags = {{&seeds_.mail(), {kept, most_seed_bytes_kept}}};
  // A partition whose last commits are lost must not send their batches, which would pass over earlier ones.
  for (const auto& tenure : attendance_.has_checked_tenures() ? open_ones(tenures) : TenureList())
    bags.emplace_back(&tenure->mail, Mailbag::Keeping{kept});
  Mailbag::deliver(bags, parts_.crawl.client(), parts_.crawl.keys(), parts_.clock.now());

  for (const auto& tenure : tenures) {
    tenure->with_partition(
        [&](Partition& partition) { partition.drop_from_outbox(tenure->mail.take_finished()); });
    if (tenure->mail.take_loss()) {
      parts_.options.frontier.notify(
          "Part of Redis has lost more than its last minute. Links that were sent to it in that time "
          "are missing from the crawl and from its books.");
    }
  }
  try {
    seeds_.tidy();
  } catch (const RedisTrouble&) {
    // The next run reads the list again, which does no harm.
  }
}

}  // namespace seine
