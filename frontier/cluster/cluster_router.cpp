#include "frontier/cluster/cluster_router.hpp"

#include <algorithm>

#include "frontier/partition/inbox.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

// Longer than a replica lags in practice. At the end nobody wants to wait that long, and little is being
// written, so there it covers the second that an append-only file may lose.
constexpr Duration retention_time = 60s;
constexpr Duration retention_time_at_the_end = 2s;
constexpr Duration longest_reading = 500ms;
constexpr std::size_t most_seed_bytes_kept = 64 << 20;
constexpr std::size_t most_undelivered_seed_bytes = 16 << 20;

RedisPartitions open_partitions(NodeContext& node) {
  RedisPartitions partitions = partitions_of(node);
  std::erase_if(partitions, [](const auto& owned) { return !owned->is_open(); });
  return partitions;
}

}  // namespace

UrlStates ClusterRouter::forget(std::span<const std::string> canonical_urls) {
  std::vector<std::string> urls(canonical_urls.begin(), canonical_urls.end());
  const auto ask = [&] {
    return node_.crawl.states_of(std::vector<std::string_view>(urls.begin(), urls.end()));
  };
  // A seed keeps a session's id, which a link loses.
  UrlStates states = ask();
  for (std::size_t i = 0; i < urls.size(); ++i) {
    if (!states[i]) node_.rules.stripper().strip(urls[i], 0);
  }
  if (!std::ranges::equal(urls, canonical_urls)) states = ask();
  seeds_.forget(urls);
  return states;
}

BatchFill ClusterRouter::backlog() {
  return is_within(most_undelivered_seed_bytes) ? BatchFill::enough : BatchFill::full;
}

bool ClusterRouter::is_within(std::size_t undelivered_bytes) {
  if (seeds_.sender().undelivered_bytes() <= undelivered_bytes) return true;
  if (node_.outage.has_given_up()) throw std::runtime_error("the node has stopped");
  return false;
}

void ClusterRouter::deliver_last_seeds() {
  seeds_.end_first_seeds();
  if (!seeds_.state().has_seeds) return;
  const auto delivered = [&] { return seeds_.sender().undelivered_bytes() == 0; };
  Committer& committer = node_.runtime.committer();
  for (committer.run_round(); !delivered() && !node_.outage.has_given_up(); committer.run_round()) {
    committer.start_freezing();
    std::this_thread::sleep_for(10ms);
  }
  if (!delivered()) node_.notify({Notice::seeds_undelivered});
}

void ClusterRouter::receive() try {
  const RedisPartitions partitions = open_partitions(node_);
  std::vector<RedisCall> calls;
  for (const auto& owned : partitions) calls.push_back(inbox_reading(node_.crawl.keys(), owned->number));
  std::vector<RedisReply> replies = node_.crawl.client().try_once(calls);
  // Seeds among these messages were announced before they were sent, so a member list from now tells of them.
  if (std::ranges::any_of(replies, [](const RedisReply& reply) { return !reply.items.empty(); }))
    heartbeat_.announce();
  heartbeat_.catch_up_on_scope();

  // A flood of messages must not hold up the commits. Each round begins with another partition.
  const Time deadline = node_.clock.now() + longest_reading;
  ++rounds_;
  for (std::size_t step = 0; step < partitions.size(); ++step) {
    const std::size_t i = (rounds_ + step) % partitions.size();
    if (partitions[i]->is_leaving()) continue;
    partitions[i]->with_partition([&](Partition& partition) {
      for (const InboxEntry& entry : inbox_entries(std::move(replies[i]))) {
        if (partition.batch_fill() == BatchFill::full || node_.clock.now() > deadline) break;
        seine::receive(partition, entry.id, decode_messages(entry.bytes));
      }
    });
  }
} catch (const StoreUnavailable&) {
  // The messages stay for the next round.
}

void ClusterRouter::send() {
  const RedisPartitions partitions = open_partitions(node_);
  const Duration kept = winding_down_ ? retention_time_at_the_end : retention_time;
  std::vector<std::pair<LinkSender*, LinkSender::Retention>> senders = {
      {&seeds_.sender(), {kept, most_seed_bytes_kept}}};
  // A partition whose last commits are lost must not send their batches, which would pass over earlier ones.
  for (const auto& owned :
       heartbeat_.has_renewed_since_failover() ? open_partitions(node_) : RedisPartitions())
    senders.emplace_back(&owned->sender, LinkSender::Retention{kept});
  LinkSender::deliver(senders, node_.crawl.client(), node_.crawl.keys(), node_.clock.now());

  for (const auto& owned : partitions) {
    owned->with_partition(
        [&](Partition& partition) { drop_from_outbox(partition.state(), owned->sender.take_finished()); });
    if (owned->sender.take_loss()) node_.notify({Notice::links_lost});
  }
  try {
    seeds_.tidy();
  } catch (const StoreUnavailable&) {
    // The next run reads the list again, which does no harm.
  }
}

}  // namespace seine
