#include "frontier/cluster/attendance.hpp"

#include <algorithm>

namespace seine {

void Attendance::beat() {
  std::string trouble = renew();
  try {
    attend();
  } catch (const RedisTrouble& failure) {
    trouble = failure.what();
  }
  failed_beats_ = trouble.empty() ? 0 : failed_beats_ + 1;
  // One may fail on a connection that the server has closed, or on a slot that has moved.
  if (failed_beats_ == 2) wait_ = parts_.outage.begin(trouble);
  if (failed_beats_ == 0) wait_.reset();
}

// Returns why some were not renewed. After trouble it renews at once, which shows what Redis has lost.
std::string Attendance::renew() {
  const Time now = parts_.clock.now();
  const std::uint64_t moves = parts_.crawl.client().moves();
  if (failed_beats_ == 0 && moves == checked_at_moves_ && now < renewed_ + parts_.options.lease / 10)
    return {};
  renewed_ = now;
  TenureList tenures = *tenures_.list();
  std::erase_if(tenures, [&](const auto& tenure) { return tenure->is_lost(); });
  std::vector<RedisCall> calls;
  for (const auto& tenure : tenures) calls.push_back(tenure->store.renewal(parts_.options.lease));
  const std::vector<RedisReply> replies = parts_.crawl.client().try_once(calls);

  std::string trouble;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    if (replies[i].is_error()) {
      trouble = replies[i].text;
    } else if (tenures[i]->store.renewed(replies[i])) {
      tenures[i]->extend(now);
    }
  }
  if (trouble.empty()) checked_at_moves_ = moves;
  return trouble;
}

void Attendance::attend() { attend(parts_.options.lease); }

void Attendance::leave() { attend({}); }

void Attendance::attend(Duration time) {
  const std::scoped_lock one_at_a_time(attending_);
  const std::uint64_t chunks_known = std::max(scope_chunks_.load(), seeds_.scope_chunks());
  const SeedPost::State seeds = seeds_.state();
  Roster roster = parts_.crawl.directory().attend(
      {parts_.id, parts_.options.name, fetched_, seeds.has_seeds, seeds.widens_scope}, time);
  if (roster.scope_chunks < chunks_known) {
    throw std::runtime_error(
        "Redis has lost the seeds that were given last. Start the nodes again, and give those seeds again");
  }

  share_addresses(static_cast<std::uint32_t>(std::max<std::size_t>(roster.nodes.size(), 1)));
  if (roster.seeds_unfinished) seeds_.hear_of_unfinished_seeds();
  const bool abandoned = roster.seeds_unfinished && !seeds_.state().has_seeds &&
                         std::ranges::none_of(roster.nodes, &NodeRecord::has_seeds);
  if (!std::exchange(told_of_seeds_, abandoned) && abandoned) {
    parts_.options.frontier.notify(
        "A node has stopped in the middle of its seeds, so the crawl has not begun. Start that node again, "
        "or any node with a seed.");
  }

  const bool widening =
      roster.seeds_unfinished || std::ranges::any_of(roster.nodes, &NodeRecord::widens_scope);
  if (widening != scope_is_widening_ || roster.scope_chunks != scope_chunks_wanted_) {
    const std::scoped_lock lock(scope_mutex_);
    scope_is_widening_ = widening;
    scope_chunks_wanted_ = roster.scope_chunks;
  }
  const std::scoped_lock lock(mutex_);
  roster_ = std::move(roster);
}

// Sites that share an address may lie with any nodes, so each takes its part of the address's limit.
void Attendance::share_addresses(std::uint32_t nodes) {
  const PolitenessOptions& limits = parts_.options.frontier.politeness;
  const std::uint32_t share =
      std::min(limits.per_address, std::max(limits.per_address / nodes, limits.per_host));
  parts_.addresses.set_limit(share);
  if (share * nodes > limits.per_address && !std::exchange(told_of_addresses_, true)) {
    parts_.options.frontier.notify("An address that many sites share may get " + std::to_string(share) +
                                   (share == 1 ? " request" : " requests") +
                                   " at a time from each node, which is more in all than --per-ip.");
  }
}

void Attendance::catch_up_on_scope() {
  const std::scoped_lock one_at_a_time(catching_up_);
  for (const std::uint64_t wanted = roster().scope_chunks; scope_chunks_ < wanted;) {
    const std::vector<std::string> chunks = parts_.crawl.directory().scope_from(scope_chunks_);
    if (chunks.empty()) return;
    for (const std::string& chunk : chunks) parts_.rules.restore_scope(chunk);
    scope_chunks_ += chunks.size();
  }
}

Roster Attendance::roster() const {
  const std::scoped_lock lock(mutex_);
  return roster_;
}

std::shared_lock<std::shared_mutex> Attendance::hold_whole_scope() const {
  std::shared_lock lock(scope_mutex_);
  if (scope_is_widening_ || scope_chunks_ < scope_chunks_wanted_) lock.unlock();
  return lock;
}

}  // namespace seine
