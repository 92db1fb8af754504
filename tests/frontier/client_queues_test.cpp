// Queues whose keys and times the client chooses.
#include <random>

#include "tests/frontier/service_rig.hpp"

namespace seine::test {
namespace {

struct ClientRig : ServiceRig {
  ClientRig() {
    options.client_queues = true;
    options.audit_share = 1;
  }

  std::unique_ptr<ClientCrawl> operator->() { return ClientCrawl::on(dispatcher()); }
  std::vector<ClientUrl> lease(std::uint64_t queues = 1000, std::uint64_t per_queue = 1000) {
    ClientLeases wanted{"", per_queue, 30s, queues, 1 << 20};
    (*this)->lease(wanted);
    return wanted.urls;
  }
  Urls leased(std::uint64_t queues = 1000, std::uint64_t per_queue = 1000) {
    Urls urls;
    for (const ClientUrl& url : lease(queues, per_queue)) urls.push_back(url.url);
    return urls;
  }
};

// What the interface promises, with no thought for speed.
struct QueuesModel {
  struct Url {
    std::string key;
    std::string metadata;
    Time due;
    Time leased_until;
  };
  struct Queue {
    Duration delay{};
    Time blocked_until;
    Time served;
  };

  Ack put(const ClientUrl& url, Time now) {
    if (!url.known && urls.contains(url.url)) return Ack::skipped;
    urls[url.url] = {url.key, url.metadata, url.known ? url.due : now};
    return Ack::ok;
  }
  bool may_give(const Url& url, Time now) {
    const Queue& queue = queues[url.key];
    return url.due != Time() && url.due <= now && url.leased_until <= now && queue.blocked_until <= now &&
           (queue.served == Time() || queue.served + queue.delay <= now);
  }

  std::map<std::string, Url> urls;
  std::map<std::string, Queue> queues;
};

void check_lease(ClientRig& rig, QueuesModel& model, std::uint64_t per_queue) {
  const Time now = rig.clock.now();
  std::map<std::string, std::uint64_t> expected;
  for (const auto& [name, url] : model.urls) {
    if (model.may_give(url, now)) expected[url.key] = std::min(expected[url.key] + 1, per_queue);
  }
  std::map<std::string, std::uint64_t> given;
  for (const ClientUrl& url : rig.lease(1000, per_queue)) {
    QueuesModel::Url& known = model.urls.at(url.url);
    REQUIRE(model.may_give(known, now));
    REQUIRE(std::tie(url.key, url.metadata) == std::tie(known.key, known.metadata));
    known.leased_until = now + 30s;
    ++given[url.key];
  }
  REQUIRE(given == expected);
  for (const auto& [key, count] : given) model.queues[key].served = now;
}

void check_counts(ClientRig& rig, const QueuesModel& model) {
  QueueCounts expected;
  std::set<std::string> queues;
  std::set<std::string> active;
  for (const auto& [name, url] : model.urls) {
    ++(url.due == Time() ? expected.completed : expected.unfinished);
    expected.leased += url.leased_until > rig.clock.now() ? 1 : 0;
    queues.insert(url.key);
    if (url.due != Time()) active.insert(url.key);
  }
  const QueueCounts counts = rig->counts("", false);
  REQUIRE(
      std::vector{counts.unfinished, counts.leased, counts.completed, counts.queues, counts.active_queues} ==
      std::vector{expected.unfinished, expected.leased, expected.completed, queues.size(), active.size()});
}

TEST_CASE("a client's queues follow a plain model through puts, leases, blocks, deletions and crashes") {
  const unsigned seed = GENERATE(range(1U, 5U));
  CAPTURE(seed);
  std::mt19937_64 random(seed);
  ClientRig rig;
  if (seed % 2 == 0) rig.options.limits = {.resident_hosts = 2};
  // It takes most new URLs for repeats.
  if (seed > 2) rig.options.filter = {10, 0.5};
  QueuesModel model;
  const auto some_time = [&] { return std::chrono::seconds(random() % (std::uint64_t{2} << random() % 18)); };

  for (int step = 0; step < 500; ++step) {
    CAPTURE(step);
    const Time now = rig.clock.now();
    const std::string key = "q" + std::to_string(random() % 5);
    const std::uint64_t choice = random() % 100;
    if (choice < 45) {
      std::vector<ClientUrl> urls;
      std::vector<Ack> expected;
      for (std::uint64_t left = 1 + random() % 5; left > 0; --left) {
        urls.push_back({"u" + std::to_string(random() % 150), key, std::to_string(random() % 1000),
                        random() % 2 == 0, random() % 3 == 0 ? Time() : now - 2s + some_time()});
        expected.push_back(model.put(urls.back(), now));
      }
      REQUIRE(rig->put(urls) == expected);
    } else if (choice < 70) {
      check_lease(rig, model, 1 + random() % 4);
    } else if (choice < 87) {
      rig.clock.advance(some_time());
    } else if (choice < 91) {
      rig->set_delay(key, model.queues[key].delay = std::chrono::seconds(random() % 40));
    } else if (choice < 95) {
      rig->block_until(key, model.queues[key].blocked_until = random() % 2 == 0 ? Time() : now + some_time());
    } else if (choice < 97) {
      model.queues[key] = {.served = model.queues[key].served};
      REQUIRE(rig->delete_queue(key) ==
              std::erase_if(model.urls, [&](const auto& url) { return url.second.key == key; }));
    } else {
      rig.dispatcher().runtime().sync();
      rig.crash();
    }
    check_counts(rig, model);
  }

  CHECK(rig->delete_queue("") == model.urls.size());
  const Stats stats = rig.stats();
  CHECK(stats.urls.removed == stats.links.verdicts[Verdict::accepted]);
  for (const Table table : {Table::urls, Table::queues, Table::leases})
    rig.store->scan(table, [](Key, std::string_view) { FAIL("a record, a chunk or a lease is left"); });
}

TEST_CASE("a client's queues take turns, so that none waits for a longer one") {
  ClientRig rig;
  for (const char* key : {"a", "b", "c"}) {
    for (const std::string& url : numbered(key, 100)) rig->put({{url, key}});
  }
  CHECK(rig.leased(2, 2) == Urls{"a0", "a1", "b0", "b1"});
  CHECK(rig.leased(2, 1) == Urls{"c0", "a2"});
  rig.clock.advance(30s);
  CHECK(rig.leased(1, 3) == Urls{"b0", "b1", "b2"});
}

TEST_CASE("a queue's limit counts what is completed or leased, and can be lifted") {
  ClientRig rig;
  rig->set_limit("q", 2);
  for (const std::string& url : numbered("u", 4)) rig->put({{url, "q"}});
  CHECK(rig.leased() == Urls{"u0", "u1"});
  rig->put({{"u0", "q", "", true}, {"u1", "q", "", true}});
  rig.crash();
  CHECK(rig.leased().empty());
  rig->set_limit("q", 0);
  CHECK(rig.leased() == Urls{"u2", "u3"});
}

TEST_CASE("a shorter default delay holds at once for queues that are waiting, but not for one with its own") {
  ClientRig rig;
  rig->set_delay("", 1h);
  rig->set_delay("own", 1h);
  rig->put({{"a0", "a"}, {"a1", "a"}, {"own0", "own"}, {"own1", "own"}});
  CHECK(rig.leased(2, 1) == Urls{"a0", "own0"});
  rig.clock.advance(10s);
  CHECK(rig.leased().empty());
  rig->set_delay("", 5s);
  if (GENERATE(false, true)) {
    rig->put({{"a0", "a", "", true}});
    rig.crash();
  }
  CHECK(rig.leased() == Urls{"a1"});
}

TEST_CASE("a queue that a new default delay has woken early is woken again at its own time") {
  ClientRig rig;
  const Time due = rig.clock.now() + 5s;
  rig->put({{"later", "q", "", true, due}});
  rig->set_delay("", 0s);
  rig->put({{"now", "q"}});
  CHECK(rig.leased() == Urls{"now"});
  // So many stale times are taken out of the heap.
  std::vector<ClientUrl> others;
  for (const std::string& key : numbered("other", 1100)) {
    for (const auto wait : {2h, 1h, 3h}) others.push_back({key, key, "", true, due + wait});
  }
  rig->put(others);
  rig.clock.advance(5s);
  CHECK(rig.leased() == Urls{"later"});
}

TEST_CASE("a purge deletes the URLs that were first put long enough ago") {
  ClientRig rig;
  rig->put({{"old", "a"}, {"other", "b"}});
  rig.clock.advance(72h);
  rig->put({{"new", "a"}, {"old", "a", "", true}});
  CHECK(rig->purge("a", 96h) == 0);
  CHECK(rig->purge("a", 48h) == 1);
  CHECK(rig->put({{"old", "a"}, {"new", "a"}, {"other", "b"}}) ==
        std::vector{Ack::ok, Ack::skipped, Ack::skipped});
}

}  // namespace
}  // namespace seine::test
