#include "storage/redis/inbox.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/redis_server.hpp"

using namespace seine;
using namespace std::chrono_literals;
using test::RedisProcess;

namespace {

const RedisKeys keys{"test"};

Batch putting(Table table, const std::string& value) {
  Batch batch;
  batch[table][{1, 2}] = value;
  return batch;
}

RedisReply run(RedisProcess& redis, const RedisCall& call) {
  return redis.client().run(call, wait_at_most(5s));
}

}  // namespace

TEST_CASE("a Redis URL is read, and written without its password") {
  const auto full = RedisAddress::parse("REDIS://a%40b:p%2Fw@[::1]:7000/2");
  CHECK(std::tie(full.user, full.password, full.server.host) == std::tuple("a@b", "p/w", "::1"));
  CHECK(full.url() == "redis://a%40b@[::1]:7000/2");
  CHECK(RedisAddress::parse("redis://:secret@redis.test/").url() == "redis://redis.test:6379");
  for (const char* wrong : {"", "redis.test:6379", "http://a", "redis://", "redis://a:0", "redis://a:65536",
                            "redis://a:1x", "redis://a/x", "redis://a/1?b", "redis://:secret#@a"}) {
    CHECK_THROWS_WITH(RedisAddress::parse(wrong), !ContainsSubstring("secret"));
  }
}

TEST_CASE("keys fall into the slots of the Redis Cluster specification") {
  CHECK(slot_of("123456789") == 0x31C3);
  CHECK(slot_of("a{123456789}{b}") == 0x31C3);
  CHECK(slot_of("{}{123456789}") != 0x31C3);
  CHECK(slot_of(keys.of(7, "head")) == slot_of(keys.of(7, Table::inbox)));
}

TEST_CASE("a partition has one owner, and a fenced one changes nothing") {
  RedisProcess redis;
  RedisStore first(redis.client(), keys, 0, "");
  RedisStore second(redis.client(), keys, 0, "");
  REQUIRE(first.claim("first", 1h));
  CHECK(!second.claim("second", 1h));
  first.commit(putting(Table::urls, "first's"), "one");

  CHECK(first.renewed(run(redis, first.renewal(0s))));
  REQUIRE(second.claim("second", 1h));
  CHECK(second.fence() > first.fence());
  run(redis, first.release());
  CHECK(!first.renewed(run(redis, first.renewal(1h))));
  const Batch late = putting(Table::urls, "late");
  CHECK(!first.committed(run(redis, first.commit_call(late, "two"))));
  CHECK(first.loss() == RedisStore::Loss::fenced);
  CHECK_THROWS_AS(first.get(Table::urls, {1, 2}), StoreUnavailable);

  CHECK(second.get(Table::urls, {1, 2}) == "first's");
  CHECK(second.manifest() == "one");
  CHECK(RedisStore::parse_status(run(redis, second.status_call(""))).owner == "second");
}

TEST_CASE("a commit that is sent twice counts once, and lost scripts are sent again") {
  RedisProcess redis;
  RedisStore store(redis.client(), keys, 0, "");
  store.claim("node", 1h);
  const Batch batch = putting(Table::queues, "a");
  const RedisCall call = store.commit_call(batch, "one");
  run(redis, call);
  redis.ask({"SCRIPT", "FLUSH"});
  CHECK(store.committed(run(redis, call)));
  store.commit(putting(Table::queues, "b"), "two");
  CHECK(redis.ask({"HGET", keys.of(0, "head"), "commits"}).text == "2");
  CHECK(store.manifest() == "two");
}

TEST_CASE("an owner notices that Redis has lost its last commit") {
  RedisProcess redis;
  RedisStore store(redis.client(), keys, 0, "");
  store.claim("node", 1h);
  store.commit(putting(Table::urls, "kept"), "one");
  redis.ask({"SAVE"});
  store.commit(putting(Table::urls, "lost"), "two");
  redis.go_back_to_last_save();
  SECTION("at a read") { CHECK_THROWS_AS(store.get(Table::urls, {1, 2}), StoreUnavailable); }
  SECTION("at a commit") { CHECK_THROWS_AS(store.commit({}, "three"), StoreUnavailable); }
  SECTION("at a renewal") { CHECK(!store.renewed(run(redis, store.renewal(1h)))); }
  CHECK(store.loss() == RedisStore::Loss::rolled_back);

  RedisStore again(redis.client(), keys, 0, "");
  REQUIRE(again.claim("node", 1h));
  CHECK(again.get(Table::urls, {1, 2}) == "kept");
  CHECK(again.manifest() == "one");
}

TEST_CASE("a full Redis takes no part of a commit") {
  RedisProcess redis;
  RedisStore store(redis.client(), keys, 0, "");
  store.claim("node", 1h);
  store.commit(putting(Table::urls, "a"), "one");
  Batch erasing;
  erasing[Table::urls][{1, 2}];
  const RedisCall call = store.commit_call(erasing, "two");
  redis.ask({"CONFIG", "SET", "maxmemory", "1"});
  CHECK_THROWS_WITH(redis.client().run(call, wait_at_most(0s)), ContainsSubstring("is full"));
  CHECK(store.get(Table::urls, {1, 2}) == "a");
  redis.ask({"CONFIG", "SET", "maxmemory", "0"});
  CHECK(store.committed(run(redis, call)));
  CHECK(!store.get(Table::urls, {1, 2}));
}

TEST_CASE("a file of any size comes back from Redis on another machine") {
  RedisProcess redis;
  const test::TempFolder folder;
  RedisStore owner(redis.client(), keys, 0, folder / "owner");
  const RedisStore reader(redis.client(), keys, 0, folder / "reader");
  owner.claim("node", 1h);
  for (const std::size_t size : {2'500'000, 1 << 20, 10}) {
    const std::string name = "filter-" + std::to_string(size);
    const std::string bytes = std::string(size - 1, 'x') + 'y';
    test::write_file(owner.cache_folder() / name, bytes);
    owner.keep_file(owner.cache_folder() / name);
    owner.drop_files_but(name);
    reader.fetch_file(reader.cache_folder() / name);
    CHECK((test::read_file(reader.cache_folder() / name) == bytes));
  }
  CHECK(redis.ask({"HLEN", keys.of(0, "files")}).number == 1);
}

TEST_CASE("an inbox that is full takes nothing until a commit trims it") {
  RedisProcess redis;
  const auto deliver = [&](std::uint64_t number) {
    return run(redis, delivery(keys, 0, {{"sender", number - 1, number, number, "mail"}})).items.at(0).number;
  };
  for (std::size_t i = 1; i <= most_inbox_entries; ++i) deliver(i);
  CHECK(deliver(most_inbox_entries + 1) == most_inbox_entries);

  RedisStore store(redis.client(), keys, 0, "");
  store.claim("node", 1h);
  Batch taking;
  for (const InboxEntry& entry : inbox_entries(run(redis, inbox_reading(keys, 0))))
    taking[Table::inbox][entry.id];
  store.commit(taking, "");
  CHECK(deliver(most_inbox_entries + 1) == most_inbox_entries + 1);
  CHECK(RedisStore::parse_status(run(redis, store.status_call(""))).inbox ==
        most_inbox_entries + 1 - taking[Table::inbox].size());
}
