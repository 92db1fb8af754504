#include "frontier/cluster/mailbag.hpp"

#include <algorithm>

namespace seine {
namespace {

using namespace std::chrono_literals;

// One batch's mail is never split, and may be larger.
constexpr std::size_t consignment_bytes = 64 << 10;
constexpr Duration between_questions = 1s;

}  // namespace

void Mailbag::add(MailBatch batch) {
  const std::scoped_lock lock(mutex_);
  for (Mail& mail : batch.mail) {
    ++items_left_[batch.number];
    bytes_ += mail.parcels.size();
    undelivered_bytes_ += mail.parcels.size();
    routes_[mail.partition].items.push_back({batch.number, std::move(mail.parcels)});
  }
}

bool Mailbag::empty() const {
  const std::scoped_lock lock(mutex_);
  return items_left_.empty();
}

std::size_t Mailbag::undelivered_bytes() const {
  const std::scoped_lock lock(mutex_);
  return undelivered_bytes_;
}

std::vector<std::uint64_t> Mailbag::take_finished() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(finished_, {});
}

bool Mailbag::take_loss() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(loss_, false);
}

void Mailbag::deliver(std::span<const std::pair<Mailbag*, Keeping>> bags, RedisClient& client,
                      const RedisKeys& keys, Time now) {
  std::map<std::uint32_t, std::vector<Consignment>> consignments;
  std::map<std::uint32_t, std::vector<std::size_t>> senders;  // which bag each is from
  const std::uint64_t moves = client.moves();
  for (std::size_t bag = 0; bag < bags.size(); ++bag) {
    bags[bag].first->consign(consignments, bags[bag].second, now, moves);
    for (const auto& [partition, its] : consignments) senders[partition].resize(its.size(), bag);
  }
  std::vector<RedisCall> calls;
  calls.reserve(consignments.size());
  for (auto& [partition, its] : consignments) calls.push_back(delivery(keys, partition, std::move(its)));

  const std::vector<RedisReply> replies = client.try_once(calls);
  auto reply = replies.begin();
  for (const auto& [partition, its] : senders) {
    const std::vector<RedisReply>& lasts = reply++->items;
    for (std::size_t i = 0; i < lasts.size(); ++i) {
      const auto& [bag, keeping] = bags[its.at(i)];
      bag->note_answer(partition, lasts[i].number, keeping, now, moves);
    }
  }
}

void Mailbag::consign(std::map<std::uint32_t, std::vector<Consignment>>& by_partition, const Keeping& keeping,
                      Time now, std::uint64_t moves) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [partition, route] : routes_) {
    if (route.items.empty() && route.asked_at_moves == moves) continue;
    Consignment consignment{sender_, route.arrived_up_to};
    auto item = std::partition_point(route.items.begin(), route.items.end(),
                                     [](const Item& any) { return any.arrived != never; });
    if (item != route.items.end()) consignment.first = item->batch;
    for (; item != route.items.end() && consignment.bytes.size() < consignment_bytes; ++item) {
      consignment.bytes += item->parcels;
      consignment.last = item->batch;
    }
    if (!consignment.bytes.empty() || now >= route.asked + std::min(between_questions, keeping.time / 4))
      by_partition[partition].push_back(std::move(consignment));
  }
}

void Mailbag::note_answer(std::uint32_t partition, std::uint64_t last, const Keeping& keeping, Time now,
                          std::uint64_t moves) {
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
    there ? undelivered_bytes_ -= item.parcels.size() : undelivered_bytes_ += item.parcels.size();
  }
  for (; !route.items.empty(); route.items.pop_front()) {
    const Item& oldest = route.items.front();
    if (oldest.arrived == never || (now < oldest.arrived + keeping.time && bytes_ <= keeping.bytes)) break;
    bytes_ -= oldest.parcels.size();
    route.dropped_up_to = oldest.batch;
    if (--items_left_.at(oldest.batch) > 0) continue;
    items_left_.erase(oldest.batch);
    finished_.push_back(oldest.batch);
  }
}

}  // namespace seine
