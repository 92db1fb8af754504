#include <map>
#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/redis_server.hpp"

namespace seine::test {
namespace {

using UrlModel = std::map<Key, std::string>;

// Some records are a number, which gives the key that most of them have.
std::optional<Key> key_of_number(std::string_view record) {
  if (record.empty() || record.front() == 'x') return {};
  const std::uint64_t number = std::stoull(std::string(record));
  return Key{number, ~number};
}

struct PackingRig {
  PackingRig() { owner.claim("node", std::chrono::hours(1)); }

  // Adds so many records, and changes or erases a tenth as many.
  void change(std::size_t count) {
    Batch batch;
    for (std::size_t i = 0; i < count / 10 && !keys.empty(); ++i) {
      const Key key = keys[random() % keys.size()];
      if (random() % 2 == 0) {
        batch[Table::urls][key] = model[key] = std::to_string(random());
      } else {
        batch[Table::urls][key].reset();
        model.erase(key);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      const std::string number = std::to_string(random());
      const Key key = keys.emplace_back(key_of_number(number).value());
      batch.new_urls.emplace_back(key,
                                  model[key] = i % 2 == 0 ? number : std::string(random() % 3 * 40, 'x'));
    }
    owner.commit(batch, "summary");
  }
  void pack() {
    owner.pack([] { return true; });
  }
  std::int64_t unpacked() { return redis.ask({"HLEN", names.of(0, Table::urls)}).number; }

  void check(const Store& store) {
    UrlModel scanned;
    std::size_t visits = 0;
    store.scan(Table::urls, [&](Key key, std::string_view value) {
      scanned[key] = value;
      ++visits;
    });
    REQUIRE((scanned == model));
    REQUIRE(visits == model.size());
    UrlModel read;
    const auto values = store.get_many(Table::urls, keys);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (const auto& value = values[i]) read[keys[i]] = *value;
    }
    REQUIRE((read == model));
    REQUIRE(!store.get(Table::urls, {random(), random()}));
  }

  RedisProcess redis;
  const RedisKeys names{"packing"};
  RedisStore owner{redis.client(), names, 0, "", key_of_number};
  const RedisStore reader{redis.client(), names, 0, "", key_of_number};
  std::mt19937_64 random{1};
  UrlModel model;
  std::vector<Key> keys;
};

}  // namespace

TEST_CASE("packing changes no record, and empties the hash") {
  PackingRig rig;
  for (const std::size_t count : {1, 3000, 20, 9000, 300}) {
    rig.change(count);
    rig.check(rig.reader);
    CHECK(rig.owner.is_worth_packing() == (count >= 3000));
    rig.pack();
    CHECK(rig.unpacked() == 0);
    CHECK(!rig.owner.is_worth_packing());
    rig.check(rig.reader);
  }
}

TEST_CASE("commits between the steps of a packing are kept") {
  PackingRig rig;
  rig.change(4000);
  rig.owner.pack([&] {
    rig.change(500);
    return true;
  });
  rig.check(rig.owner);
  CHECK(rig.unpacked() < 4000);
}

TEST_CASE("a scan meets each record once, though they are packed meanwhile") {
  PackingRig rig;
  rig.change(8000);
  rig.pack();
  rig.change(3000);
  const UrlModel throughout = rig.model;
  std::map<Key, int> visits;
  rig.reader.scan(Table::urls, [&](Key key, std::string_view) {
    ++visits[key];
    if (visits.size() % 3000 != 1) return;
    Batch batch;
    for (int i = 0; i < 2000; ++i) batch.new_urls.emplace_back(Key{rig.random(), rig.random()}, "");
    rig.owner.commit(batch, "summary");
    rig.pack();
  });
  CHECK(std::ranges::all_of(throughout, [&](const auto& record) { return visits[record.first] == 1; }));
}

TEST_CASE("an owner notices that Redis has lost a step of packing, and the next owner has every record") {
  PackingRig rig;
  rig.change(3000);
  rig.redis.ask({"SAVE"});
  rig.pack();
  rig.redis.go_back_to_last_save();
  CHECK_THROWS_AS(rig.pack(), StoreUnavailable);
  CHECK(rig.owner.loss() == RedisStore::Loss::rolled_back);

  RedisStore next(rig.redis.client(), rig.names, 0, "", key_of_number);
  REQUIRE(next.claim("node", std::chrono::hours(1)));
  CHECK(next.is_worth_packing());
  next.pack([] { return true; });
  rig.check(next);
}

TEST_CASE("packing makes room in a Redis that is full") {
  PackingRig rig;
  rig.change(3000);
  rig.redis.ask({"CONFIG", "SET", "maxmemory", "1"});
  rig.pack();
  CHECK(rig.unpacked() == 0);
  rig.check(rig.reader);
}

}  // namespace seine::test
