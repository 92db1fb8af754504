// Queues that are not hosts: keys, delays, blocks and due times.
#include <random>

#include "tests/frontier/rig.hpp"

namespace seine::test {
namespace {

void offer_with(Rig& rig, std::string_view url, const UrlMetadata& metadata) {
  const std::vector<Verdict> verdicts = rig->offer({&url, 1}, SeedSource::list, {&metadata, 1});
  REQUIRE(verdicts.front() == Verdict::accepted);
}

TEST_CASE("URLs of many hosts share a queue's delay, and one host's URLs may lie in two queues") {
  Rig rig;
  for (const char* url : {"http://a.test/1", "https://b.test:8443/2", "http://c.test/3"})
    offer_with(rig, url, {.queue = "slow"});
  offer_with(rig, "http://a.test/4", {});
  rig->configure_queue("slow", [](QueueSettings& queue) { queue.delay = 30s; });
  rig.restart();

  const Visits visits = rig.crawl();
  CHECK(visits.urls ==
        Urls{"http://a.test/1", "http://a.test/4", "https://b.test:8443/2", "http://c.test/3"});
  CHECK(visits.gaps() == std::vector<double>{0, 30, 30});
  CHECK(rig->reader().report_host("slow")->fetched == 3);
  CHECK(rig->forget("http://c.test/3") == UrlState::fetched);
  CHECK(rig.crawl().times == std::vector{visits.times.back() + 30s});
}

TEST_CASE("a blocked queue waits across a restart, and gives its URLs as soon as the block is lifted") {
  Rig rig;
  rig.options.limits = {.active_hosts = 1, .resident_hosts = 1};
  const Time start = rig.clock.time;
  rig.seed({"http://a.test/", "http://b.test/", "http://c.test/"});
  for (const char* key : {"a.test", "b.test"})
    rig->configure_queue(key, [&](QueueSettings& queue) { queue.blocked_until = start + 48h; });
  rig.restart();
  CHECK(rig.crawl(web_of({}), 1).urls == Urls{"http://c.test/"});
  rig->configure_queue("a.test", [](QueueSettings& queue) { queue.blocked_until = {}; });

  const Visits visits = rig.crawl();
  CHECK(visits.urls == Urls{"http://a.test/", "http://b.test/"});
  CHECK(visits.times == std::vector{start, start + 48h});
}

TEST_CASE("a dead host costs only its own URLs in a queue that it shares") {
  Rig rig;
  rig.options.politeness.outside_clients = true;
  for (const char* url : {"http://dead.test/", "http://a.test/", "http://b.test/"})
    offer_with(rig, url, {.queue = "q"});
  rig.crawl(web_of({{"http://dead.test/", failure(GENERATE(Fault::connect, Fault::certificate))}}));
  CHECK(rig.stats().urls.fetched == 2);
  CHECK(rig.stats().urls.failed == 1);
}

TEST_CASE(
    "a leased or unknown URL is not rescheduled, and no URL names its queue where robots.txt is leased") {
  Rig rig;
  rig.seed({"http://a.test/"});
  REQUIRE(rig.next());
  CHECK_FALSE(rig->reschedule(UrlView("http://a.test/"), {}));
  CHECK_FALSE(rig->reschedule(UrlView("http://a.test/other"), {}));
  rig.options.politeness.robots = true;
  rig.restart();
  CHECK_THROWS_AS(rig->reschedule(UrlView("http://a.test/"), {.queue = "q"}), std::logic_error);
  CHECK_THROWS_AS(offer_with(rig, "http://b.test/", {.queue = "q"}), std::logic_error);
  CHECK(rig.seed({"http://b.test/"}).front() == Verdict::accepted);
}

TEST_CASE("each URL is leased once, within a second after its last due time, however it was moved about") {
  const unsigned seed = GENERATE(range(1U, 9U));
  CAPTURE(seed);
  std::mt19937_64 random(seed);
  Rig rig(std::make_unique<MemoryStore>());
  rig.options.politeness.delay = 0s;
  if (seed % 2 == 0) rig.options.limits = {.active_hosts = 2, .resident_hosts = 2};
  std::map<std::string, UrlMetadata> waiting;
  std::set<std::string> known;

  const auto lease_one = [&] {
    const Lease lease = rig.next().value();
    const UrlMetadata expected = waiting.at(lease.url);
    waiting.erase(lease.url);
    REQUIRE(lease.metadata.text == expected.text);
    REQUIRE(rig.clock.time >= expected.due);
    REQUIRE(rig.clock.time <= expected.due + 1s);
    rig.complete(lease, page());
  };
  for (int step = 0; step < 1500; ++step) {
    if (random() % 50 == 0) rig.commit_and_crash();
    if (!waiting.empty() && random() % 3 == 0) {
      lease_one();
      continue;
    }
    const std::string url =
        "http://h" + std::to_string(random() % 3) + ".test/" + std::to_string(random() % 60);
    const Duration wait(random() % (std::uint64_t{1} << random() % 46));  // up to a year
    const UrlMetadata metadata{.priority = static_cast<std::int8_t>(random() % 3 - 1),
                               .text = std::to_string(step),
                               .queue = std::array{"", "", "x", "h1.test"}[random() % 4],
                               .due = rig.clock.time + wait};
    if (known.insert(url).second) {
      offer_with(rig, url, metadata);
    } else {
      REQUIRE(rig->reschedule(UrlView(url), metadata));
    }
    waiting[url] = metadata;
    REQUIRE(rig.stats().urls.queued == waiting.size());
  }

  commit(rig->state());
  std::multiset<std::string> listed;
  rig.store->scan(Table::hosts, [&](Key, std::string_view bytes) {
    const auto queue = decode<HostRecord>(bytes);
    UrlQueues::for_each(*rig.store, queue,
                        [&](const QueueEntry& entry) { listed.insert(queue.url_of(entry)); });
  });
  CHECK(listed.size() == waiting.size());
  while (!waiting.empty()) lease_one();
  const Time end = rig.clock.time;
  CHECK_FALSE(rig.next());
  CHECK(rig.clock.time == end);
  CHECK(rig.stats().urls.fetched == known.size());
  commit(rig->state());
  rig.store->scan(Table::queues, [](Key, std::string_view) { FAIL("a chunk or a tombstone is left"); });
}

TEST_CASE("leases seldom have to ask the store, with one queue or with thousands") {
  const int queues = GENERATE(1, 20, 3000);
  Rig rig;
  rig.options.politeness.delay = 0s;
  Urls urls;
  for (int i = 0; i < 6000; ++i)
    urls.push_back("http://h" + std::to_string(i % queues) + ".test/" + std::string(100, 'x') +
                   std::to_string(i));
  rig.seed(urls);
  rig.restart();

  CHECK(rig.crawl().urls.size() == urls.size());
  // Without reading ahead there are at least 150, one for each chunk.
  CHECK(rig->state().buffer.cache_misses() <= 10);
}

}  // namespace
}  // namespace seine::test
