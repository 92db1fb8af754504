// A crawler that is put together from other stages than the program's.
#include "crawler/crawler.hpp"
#include "crawler/link_sink.hpp"
#include "tests/frontier/rig.hpp"

namespace seine::test {
namespace {

constexpr int chain_length = 300;
thread_local bool is_event_loop = false;

// Counts the reads that an event loop makes.
struct WatchedStore final : Store {
  explicit WatchedStore(const std::filesystem::path& folder) : real(open_rocks_store(folder)) {}
  std::optional<std::string> manifest() const override { return real->manifest(); }
  std::optional<std::string> get(Table table, Key key) const override {
    ++(is_event_loop ? reads_on_loops : other_reads);
    return real->get(table, key);
  }
  void scan(Table table, const Visitor& visit) const override { real->scan(table, visit); }
  void commit(const Batch& batch, std::string_view manifest) override { real->commit(batch, manifest); }
  std::filesystem::path cache_folder() const override { return real->cache_folder(); }

  std::unique_ptr<Store> real;
  mutable std::atomic<int> reads_on_loops = 0;
  mutable std::atomic<int> other_reads = 0;
};

int number_of(const Visit& visit) {
  return std::stoi(visit.lease.url.substr(visit.lease.url.rfind('/') + 1));
}

// Each page links the next, on another host.
struct ChainFetcher final : Fetcher {
  explicit ChainFetcher(Done its_done) : done(std::move(its_done)) {}
  void fetch(std::shared_ptr<Visit> visit) override {
    is_event_loop = true;
    const std::string next = std::to_string((number_of(*visit) + 1) % chain_length);
    visit->response.outcome = {.status = 200, .type = "text/html"};
    visit->response.body = Body("<a href='http://h" + next + ".test/" + next + "'>");
    done(std::move(visit));
  }
  Done done;
};

struct LinkCounter final : PageProcessor {
  void process(Visit& visit, LinkList& links) const override {
    if (number_of(visit) == fails_at) throw std::runtime_error("the processor has failed");
    count += links.size();
  }
  int fails_at = -1;
  mutable std::atomic<std::size_t> count = 0;
};

TEST_CASE("a fetcher, processors and a sink plug in, and no event loop reads the store") {
  const TempFolder folder;
  const SystemClock clock;
  WatchedStore store(folder / "state");
  FrontierOptions frontier_options;
  frontier_options.politeness = {.delay = 0s, .robots = false};
  frontier_options.rules.scope = ScopeKind::any;
  frontier_options.rules.traps.fruitless = 0;
  frontier_options.limits.cache_bytes = 1;
  Runtime frontier(store, clock, frontier_options, nullptr);
  frontier.offer(std::array<std::string_view, 1>{"http://h0.test/0"}, SeedSource::list);
  frontier.sync();

  const CrawlerOptions options{.threads = 2};
  const PageReader reader(options.reading, options.fetching);
  LinkCounter counter;
  counter.fails_at = GENERATE(-1, 50);
  FrontierSink sink(frontier);
  const auto make_fetcher = [](EventLoop&, std::size_t, Fetcher::Done done) {
    return std::make_unique<ChainFetcher>(std::move(done));
  };
  Crawler crawler(frontier, options, {make_fetcher, {&reader, &counter}, sink});
  crawler.pause(false);

  if (counter.fails_at >= 0) {
    CHECK_THROWS_WITH(crawler.wait_until_finished(60s), "the processor has failed");
    return;
  }
  REQUIRE(crawler.wait_until_finished(60s));
  CHECK(frontier.reader().progress().stats.urls.fetched == chain_length);
  CHECK(counter.count == chain_length);
  CHECK(store.other_reads > 0);
  CHECK(store.reads_on_loops == 0);
}

}  // namespace
}  // namespace seine::test
