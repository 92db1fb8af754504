#include "frontier/cluster/heartbeat.hpp"

#include <algorithm>

namespace seine {

void Heartbeat::beat() {
  std::string trouble = renew();
  try {
    announce();
  } catch (const StoreUnavailable& failure) {
    trouble = failure.what();
  }
  failed_beats_ = trouble.empty() ? 0 : failed_beats_ + 1;
  // One may fail on a connection that the server has closed, or on a slot that has moved.
  if (failed_beats_ == 2) wait_ = node_.outage.begin(trouble);
  if (failed_beats_ == 0) wait_.reset();
}

// Returns why some were not renewed. After trouble it renews at once, which shows what Redis has lost.
std::string Heartbeat::renew() {
  const Time now = node_.clock.now();
  const std::uint64_t moves = node_.crawl.client().moves();
  if (failed_beats_ == 0 && moves == checked_at_moves_ && now < renewed_ + node_.options.lease / 10)
    return {};
  renewed_ = now;
  RedisPartitions partitions = partitions_of(node_);
  std::erase_if(partitions, [&](const auto& owned) { return owned->is_lost(); });
  std::vector<RedisCall> calls;
  for (const auto& owned : partitions) calls.push_back(owned->store.renewal(node_.options.lease));
  const std::vector<RedisReply> replies = node_.crawl.client().try_once(calls);

  std::string trouble;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    if (replies[i].is_error()) {
      trouble = replies[i].text;
    } else if (partitions[i]->store.renewed(replies[i])) {
      partitions[i]->extend(now);
    }
  }
  if (trouble.empty()) checked_at_moves_ = moves;
  return trouble;
}

void Heartbeat::announce() { announce(node_.options.lease); }

void Heartbeat::leave() { announce({}); }

void Heartbeat::announce(Duration time) {
  const std::scoped_lock one_at_a_time(announcing_);
  const std::uint64_t chunks_known = std::max(scope_chunks_.load(), seeds_.scope_chunks());
  const SeedRouter::State seeds = seeds_.state();
  MemberList members = node_.crawl.registry().announce(
      {node_.id, node_.options.name, node_.runtime.fetched(), seeds.has_seeds, seeds.widens_scope}, time);
  if (members.scope_chunks < chunks_known) {
    throw std::runtime_error(
        "Redis has lost the seeds that were given last. Start the nodes again, and give those seeds again");
  }

  share_addresses(static_cast<std::uint32_t>(std::max<std::size_t>(members.nodes.size(), 1)));
  if (members.seeds_unfinished) seeds_.hear_of_unfinished_seeds();
  const bool abandoned = members.seeds_unfinished && !seeds_.state().has_seeds &&
                         std::ranges::none_of(members.nodes, &NodeRecord::has_seeds);
  if (!std::exchange(told_of_seeds_, abandoned) && abandoned) node_.notify({Notice::seeds_abandoned});

  const bool widening =
      members.seeds_unfinished || std::ranges::any_of(members.nodes, &NodeRecord::widens_scope);
  if (widening != scope_is_widening_ || members.scope_chunks != scope_chunks_wanted_) {
    const std::scoped_lock lock(scope_mutex_);
    scope_is_widening_ = widening;
    scope_chunks_wanted_ = members.scope_chunks;
  }
  const std::scoped_lock lock(mutex_);
  members_ = std::move(members);
}

// Sites that share an address may lie with any nodes, so each takes its part of the address's limit.
void Heartbeat::share_addresses(std::uint32_t nodes) {
  const PolitenessOptions& limits = node_.options.frontier.politeness;
  const std::uint32_t share =
      std::min(limits.per_address, std::max(limits.per_address / nodes, limits.per_host));
  node_.addresses.set_limit(share);
  if (share * nodes > limits.per_address && !std::exchange(told_of_addresses_, true))
    node_.notify({.kind = Notice::address_limit_shared, .count = share});
}

void Heartbeat::catch_up_on_scope() {
  const std::scoped_lock one_at_a_time(catching_up_);
  for (const std::uint64_t wanted = members().scope_chunks; scope_chunks_ < wanted;) {
    const std::vector<std::string> chunks = node_.crawl.registry().scope_from(scope_chunks_);
    if (chunks.empty()) return;
    for (const std::string& chunk : chunks) node_.rules.restore_scope(chunk);
    scope_chunks_ += chunks.size();
  }
}

MemberList Heartbeat::members() const {
  const std::scoped_lock lock(mutex_);
  return members_;
}

std::shared_lock<std::shared_mutex> Heartbeat::hold_whole_scope() const {
  std::shared_lock lock(scope_mutex_);
  if (scope_is_widening_ || scope_chunks_ < scope_chunks_wanted_) lock.unlock();
  return lock;
}

}  // namespace seine
