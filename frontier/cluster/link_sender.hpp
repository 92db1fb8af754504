// One sender's batches, on their way to the partitions' inboxes.
//
// 1. Each inbox takes this sender's messages in order and once, however often they are sent.
// 2. They are kept for a while after they have arrived. If the inbox's shard then fails over and loses them,
//    the next answer shows that, and they are sent again.
// 3. Whenever Redis may have changed servers, every inbox that this sender has sent to is asked again.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <span>

#include "base/time.hpp"
#include "frontier/model/link_message.hpp"
#include "storage/redis/inbox.hpp"

namespace seine {

// Any thread may call any method; `deliver` is for one at a time.
class LinkSender {
 public:
  // How long messages are kept once they have arrived, unless the sender holds more than `bytes`.
  struct Retention {
    Duration time{};
    std::size_t bytes = SIZE_MAX;
  };

  explicit LinkSender(std::string name) : name_(std::move(name)) {}

  // In the order of their numbers.
  void add(MessageBatch);

  bool empty() const;
  std::size_t undelivered_bytes() const;
  // The batches of which nothing is kept any more, each once.
  std::vector<std::uint64_t> take_finished();
  // True once for each time that an inbox had lost messages that were no longer kept.
  bool take_loss();

  // One round trip for all senders. What does not get through stays for the next.
  static void deliver(std::span<const std::pair<LinkSender*, Retention>>, RedisClient&, const RedisKeys&,
                      Time now);

 private:
  struct Item {
    std::uint64_t batch = 0;
    std::string messages;
    Time arrived = never;
  };
  struct Route {
    std::deque<Item> items;
    std::uint64_t arrived_up_to = 0;  // as the inbox last said
    std::uint64_t dropped_up_to = 0;
    Time asked;
    std::uint64_t asked_at_moves = 0;  // RedisClient::moves
  };

  void collect(std::map<std::uint32_t, std::vector<InboxDelivery>>& by_partition, const Retention&, Time now,
               std::uint64_t moves);
  void note_answer(std::uint32_t partition, std::uint64_t last, const Retention&, Time now,
                   std::uint64_t moves);

  const std::string name_;
  mutable std::mutex mutex_;
  std::map<std::uint32_t, Route> routes_;
  std::map<std::uint64_t, std::size_t> items_left_;  // by batch
  std::vector<std::uint64_t> finished_;
  std::size_t bytes_ = 0;
  std::size_t undelivered_bytes_ = 0;
  bool loss_ = false;
};

}  // namespace seine
