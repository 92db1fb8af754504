// Nodes with their real threads, for the sanitizers to watch. tests/commands/ judges whole processes.
#include "frontier/cluster/node.hpp"

#include <future>

#include "tests/frontier/rig.hpp"
#include "tests/support/waiting.hpp"

using namespace seine;
using namespace seine::test;

namespace {

constexpr int site_hosts = 12;
constexpr int site_pages = 6000;

std::string site_url(int page) {
  return "http://h" + std::to_string(page % site_hosts) + ".test/" + std::to_string(page);
}

struct NoJournal final : Journal {
  void open(std::string_view) override {}
  std::string sync(const JournalEntries&) override { return {}; }
};

struct Site {
  void note(int page) {
    const std::scoped_lock lock(mutex);
    ++asked[page];
  }
  std::size_t count() {
    const std::scoped_lock lock(mutex);
    return asked.size();
  }
  std::mutex mutex;
  std::map<int, int> asked;
};

NodeOptions options_in(const std::filesystem::path& cache) {
  NodeOptions options{.lease = 60s, .cache = cache};
  options.frontier.politeness = {.delay = 0s, .per_host = 4, .robots = false};
  options.frontier.rules.scope = ScopeKind::any;
  options.frontier.filter = {100, 1e-12};
  options.frontier.limits.keys_between_filter_saves = 200;
  return options;
}

// Crawls until the end, or until the web has been asked for so many pages.
Stats run_node(const RedisAddress& redis, Site& web, std::size_t leave_at) {
  const TempFolder folder;
  const SystemClock clock;
  NoJournal journal;
  ClusterReader crawl(redis, "test", CrawlRecord{.seed = 1, .partitions = 6});
  Node node(crawl, clock, options_in(folder / "filters"), journal);
  node.runtime().offer(std::array<std::string_view, 1>{"http://h0.test/0"}, SeedSource::list, {});

  for (Leases taken; !taken.finished && web.count() < leave_at; taken = node.runtime().lease(16)) {
    std::vector<std::future<void>> workers;
    for (const Lease& lease : taken.leases) {
      workers.push_back(std::async(std::launch::async, [&node, &web, &lease] {
        const int number = std::stoi(lease.url.substr(lease.url.rfind('/') + 1));
        web.note(number);
        Answer answer = page();
        for (int i = 0; i <= 20; ++i)
          answer.links.add(site_url((20 * number + i) % site_pages), LinkKind::page);
        node.runtime().complete(lease, answer.outcome, answer.links);
      }));
    }
    if (workers.empty()) std::this_thread::sleep_for(2ms);
  }
  node.runtime().close();
  return node.runtime().reader().progress().stats;
}

}  // namespace

TEST_CASE("nodes that join and leave fetch every page, and count each link once") {
  if (on_redis()) return;  // it is on Redis either way
  const RedisProcess redis;
  Site web;
  auto leaving =
      std::async(std::launch::async, [&] { return run_node(redis.address(), web, site_pages / 2); });
  while (web.count() < site_pages / 20 && leaving.wait_for(2ms) != std::future_status::ready) {
  }
  const Stats stats = run_node(redis.address(), web, SIZE_MAX);
  leaving.get();

  CHECK(web.asked.size() == site_pages);
  CHECK(stats.urls.fetched == site_pages);
  CHECK(stats.links.verdicts[Verdict::accepted] == site_pages);
  CHECK(stats.links.verdicts.total() == 21 * site_pages + 2);
}

TEST_CASE("a node's idle partitions do not go to a newcomer before its busy ones") {
  if (on_redis()) return;  // it is on Redis either way
  const RedisProcess redis;
  const TempFolder folder;
  const SystemClock clock;
  NoJournal journal;
  ClusterReader crawl(redis.address(), "test", CrawlRecord{.seed = 1, .partitions = 6});
  const auto count_owned_by = [&](const std::string& owner) {
    return std::ranges::count(crawl.snapshot().partitions, owner, &PartitionSnapshot::owner);
  };
  std::string seed;
  for (int host = 0; seed.empty() || crawl.partition_of(UrlView(seed)) != 5; ++host)
    seed = "http://h" + std::to_string(host) + ".test/";

  Node first(crawl, clock, options_in(folder / "first"), journal);
  first.runtime().offer(std::array<std::string_view, 1>{seed}, SeedSource::list, {});
  Leases taken;
  REQUIRE(holds_within(10s, [&] {
    taken = first.runtime().lease(1);
    return !taken.leases.empty();
  }));
  const std::string owner = crawl.snapshot().partitions[5].owner;

  // The transfer goes on for as long as it may. The count is taken before each look at its ownership.
  const Node second(crawl, clock, options_in(folder / "second"), journal);
  for (auto owned = count_owned_by(owner); taken.leases[0].ownership->holds();
       owned = count_owned_by(owner)) {
    REQUIRE(owned == 6);
    std::this_thread::sleep_for(50ms);
  }
  CHECK(holds_within(10s, [&] { return count_owned_by(owner) <= 3; }));
  CHECK(count_owned_by(owner) == 3);
}

TEST_CASE("after a restart too short to pause for, an owner that Redis has forgotten gets time to notice") {
  if (on_redis()) return;  // it is on Redis either way
  RedisProcess redis;
  const TempFolder folder;
  const SystemClock clock;
  NoJournal journal;
  ClusterReader crawl(redis.address(), "test", CrawlRecord{.seed = 1, .partitions = 2});
  const auto wait_for_owner = [&](std::uint32_t partition) {
    const ClusterReader reader(redis.address(), "test");
    REQUIRE(holds_within(10s, [&] { return !reader.snapshot().partitions[partition].owner.empty(); }));
  };
  {
    // A partition that has lost even its first commit counts as deleted, which would end the node.
    Node earlier(crawl, clock, options_in(folder / "earlier"), journal);
    const auto committed = [](const PartitionSnapshot& state) { return state.manifest->seed == 1; };
    REQUIRE(holds_within(10s, [&] { return std::ranges::all_of(crawl.snapshot().partitions, committed); }));
    earlier.runtime().close();
  }
  redis.ask({"SAVE"});
  RedisStore forgotten(redis.client(), crawl.keys(), 0, folder / "other");
  REQUIRE(forgotten.claim("another node", 60s));
  const Node node(crawl, clock, options_in(folder / "filters"), journal);
  wait_for_owner(1);

  const Time crash = clock.now();
  redis.go_back_to_last_save();
  wait_for_owner(0);
  CHECK(clock.now() - crash >= 2s);
}
