#include "frontier/cluster/link_sender.hpp"

#include <algorithm>

namespace seine {
namespace {

using namespace std::chrono_literals;

// One batch's messages are never split, and may be larger.
constexpr std::size_t delivery_bytes = 64 << 10;
constexpr Duration between_questions = 1s;

}  // namespace

void LinkSender::add(MessageBatch batch) {
  const std::scoped_lock lock(mutex_);
  for (OutgoingMessages& outgoing : batch.outgoing) {
    ++items_left_[batch.number];
    bytes_ += outgoing.messages.size();
    undelivered_bytes_ += outgoing.messages.size();
    routes_[outgoing.partition].items.push_back({batch.number, std::move(outgoing.messages)});
  }
}

bool LinkSender::empty() const {
  const std::scoped_lock lock(mutex_);
  return items_left_.empty();
}

std::size_t LinkSender::undelivered_bytes() const {
  const std::scoped_lock lock(mutex_);
  return undelivered_bytes_;
}

std::vector<std::uint64_t> LinkSender::take_finished() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(finished_, {});
}

bool LinkSender::take_loss() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(loss_, false);
}

void LinkSender::deliver(std::span<const std::pair<LinkSender*, Retention>> senders, RedisClient& client,
                         const RedisKeys& keys, Time now) {
  std::map<std::uint32_t, std::vector<InboxDelivery>> deliveries;
  std::map<std::uint32_t, std::vector<std::size_t>> origins;  // which sender each is from
  const std::uint64_t moves = client.moves();
  for (std::size_t index = 0; index < senders.size(); ++index) {
    senders[index].first->collect(deliveries, senders[index].second, now, moves);
    for (const auto& [partition, its] : deliveries) origins[partition].resize(its.size(), index);
  }
  std::vector<RedisCall> calls;
  calls.reserve(deliveries.size());
  for (auto& [partition, its] : deliveries) calls.push_back(delivery(keys, partition, std::move(its)));

  const std::vector<RedisReply> replies = client.try_once(calls);
  auto reply = replies.begin();
  for (const auto& [partition, its] : origins) {
    const std::vector<RedisReply>& lasts = reply++->items;
    for (std::size_t i = 0; i < lasts.size(); ++i) {
      const auto& [sender, retention] = senders[its.at(i)];
      sender->note_answer(partition, lasts[i].number, retention, now, moves);
    }
  }
}

void LinkSender::collect(std::map<std::uint32_t, std::vector<InboxDelivery>>& by_partition,
                         const Retention& retention, Time now, std::uint64_t moves) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [partition, route] : routes_) {
    if (route.items.empty() && route.asked_at_moves == moves) continue;
    InboxDelivery outgoing{name_, route.arrived_up_to};
    auto item = std::partition_point(route.items.begin(), route.items.end(),
                                     [](const Item& any) { return any.arrived != never; });
    if (item != route.items.end()) outgoing.first = item->batch;
    for (; item != route.items.end() && outgoing.bytes.size() < delivery_bytes; ++item) {
      outgoing.bytes += item->messages;
      outgoing.last = item->batch;
    }
    if (!outgoing.bytes.empty() || now >= route.asked + std::min(between_questions, retention.time / 4))
      by_partition[partition].push_back(std::move(outgoing));
  }
}

void LinkSender::note_answer(std::uint32_t partition, std::uint64_t last, const Retention& retention,
                             Time now, std::uint64_t moves) {
  const std::scoped_lock lock(mutex_);
  Route& route = routes_.at(partition);
  route.asked = now;
  route.asked_at_moves = moves;
  route.arrived_up_to = last;
  if (last < route.dropped_up_to) {
    loss_ = true;
    route.dropped_up_to = last;
  }
  for (Item& item : route.items) {
    const bool there = item.batch <= last;
    if (there == (item.arrived != never)) continue;
    item.arrived = there ? now : never;
    there ? undelivered_bytes_ -= item.messages.size() : undelivered_bytes_ += item.messages.size();
  }
  for (; !route.items.empty(); route.items.pop_front()) {
    const Item& oldest = route.items.front();
    if (oldest.arrived == never || (now < oldest.arrived + retention.time && bytes_ <= retention.bytes))
      break;
    bytes_ -= oldest.messages.size();
    route.dropped_up_to = oldest.batch;
    if (--items_left_.at(oldest.batch) > 0) continue;
    items_left_.erase(oldest.batch);
    finished_.push_back(oldest.batch);
  }
}

}  // namespace seine
