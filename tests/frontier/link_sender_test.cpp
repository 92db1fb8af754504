#include "frontier/cluster/link_sender.hpp"

#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/redis_server.hpp"

using namespace seine;
using namespace std::chrono_literals;

namespace {

const RedisKeys keys{"test"};
constexpr std::uint32_t partitions = 3;

std::string inbox_of(test::RedisProcess& redis, std::uint32_t partition) {
  std::string all;
  for (const InboxEntry& entry :
       inbox_entries(redis.ask({"XRANGE", keys.of(partition, Table::inbox), "-", "+"})))
    all += entry.bytes;
  return all;
}

void deliver(LinkSender& bag, test::RedisProcess& redis, Time now) {
  const std::pair<LinkSender*, LinkSender::Retention> only{&bag, {60s}};
  LinkSender::deliver({&only, 1}, redis.client(), keys, now);
}

}  // namespace

TEST_CASE("mail arrives once and in order, through failovers and changes of owner") {
  test::RedisProcess redis;
  std::mt19937_64 random(GENERATE(1, 2, 3));
  std::map<std::uint64_t, MessageBatch> outbox;
  std::array<std::string, partitions> sent;
  auto bag = std::make_unique<LinkSender>("7");
  auto deposed = std::make_unique<LinkSender>("7");
  Time now;
  for (std::uint64_t number = 1; number <= 100; ++number, now += 1s) {
    MessageBatch& batch = outbox[number] = {number};
    for (std::uint32_t partition = 0; partition < partitions; ++partition) {
      if (random() % 2 == 0) continue;
      batch.outgoing.push_back({partition, std::to_string(number) + ' '});
      sent[partition] += batch.outgoing.back().messages;
    }
    bag->add(batch);
    if (random() % 3 != 0) deliver(*bag, redis, now);
    if (random() % 5 == 0) deliver(*deposed, redis, now);
    for (const std::uint64_t finished : bag->take_finished()) outbox.erase(finished);
    if (number % 20 == 0) redis.ask({"SAVE"});
    if (random() % 15 == 0) redis.go_back_to_last_save();
    if (random() % 70 == 0) {
      deposed = std::exchange(bag, std::make_unique<LinkSender>("7"));
      for (const auto& [its_number, kept] : outbox) bag->add(kept);
    }
  }
  for (; !bag->empty(); now += 10s) deliver(*bag, redis, now);
  for (std::uint32_t partition = 0; partition < partitions; ++partition)
    CHECK(inbox_of(redis, partition) == sent[partition]);
  CHECK(!bag->take_loss());
  CHECK(bag->undelivered_bytes() == 0);
}

TEST_CASE("a loss of mail that is no longer kept is told, and later mail still arrives") {
  test::RedisProcess redis;
  LinkSender bag("7");
  bag.add({1, {{0, "lost"}}});
  deliver(bag, redis, Time());
  CHECK(bag.take_finished().empty());
  deliver(bag, redis, Time() + 60s);
  CHECK(bag.take_finished() == std::vector<std::uint64_t>{1});

  redis.ask({"FLUSHALL"});
  bag.add({2, {{0, "later"}}});
  for (int i = 0; i < 2; ++i) deliver(bag, redis, Time() + 61s);
  CHECK(bag.take_loss());
  CHECK(inbox_of(redis, 0) == "later");
}

TEST_CASE("such a loss is told after a restart, also by an inbox that gets no more mail") {
  test::RedisProcess redis;
  redis.ask({"SAVE"});
  LinkSender bag("7");
  bag.add({1, {{0, "lost"}}});
  for (const Duration time : {0s, 60s}) deliver(bag, redis, Time() + time);
  REQUIRE(bag.empty());

  redis.go_back_to_last_save();
  bag.add({2, {{1, "for another partition"}}});
  for (int i = 0; i < 3; ++i) deliver(bag, redis, Time() + 61s);
  CHECK(bag.take_loss());
}
