// Random offers, leases, completions, clock steps and crashes, against a plain model.
#include <random>

#include "tests/frontier/rig.hpp"
#include "tests/support/power_cut.hpp"

using namespace seine;
using namespace seine::test;

namespace {

constexpr int model_hosts = 6;
constexpr int pages_per_host = 25;
constexpr Duration delay = 1s;
constexpr Duration retry_wait = 3s;
constexpr Duration lease_time = 20s;
constexpr std::uint32_t retries = 2;
constexpr std::size_t per_host = 2;
constexpr std::size_t per_address = 3;

std::string host_of(const std::string& url) { return std::string(UrlView(url).authority()); }
std::string address_of(const std::string& url) { return "192.0.2." + std::to_string(host_of(url)[0] % 2); }

struct Model {
  struct Url {
    UrlState state = UrlState::queued;
    std::uint32_t refusals = 0;
    std::uint32_t expiries = 0;
    bool answered = false;
    Time not_before;
  };

  void offer(const std::string& url) {
    ++offered;
    urls.try_emplace(url);
  }
  void attempt(const std::string& name, int status, Time now) {
    Url& url = urls.at(name);
    ++reports;
    url.answered |= status != 0;
    std::uint32_t& failures = status == 0 ? url.expiries : url.refusals;
    if (status == 200 || failures == retries) {
      url.state = url.answered ? UrlState::fetched : UrlState::failed;
    } else {
      url.not_before = status == 0 ? now : now + retry_wait * (1 << failures);
      ++failures;
    }
  }
  std::uint64_t count(UrlState state) const {
    return std::count_if(urls.begin(), urls.end(),
                         [&](const auto& url) { return url.second.state == state; });
  }

  std::map<std::string, Url> urls;
  std::uint64_t offered = 0;
  std::size_t reports = 0;
};

// A store whose commits can be made to fail, and that may or may not have the failed one afterwards.
struct Disk {
  virtual ~Disk() = default;
  virtual Store& open() = 0;
  virtual void fail_soon(std::mt19937_64&) = 0;
  virtual void crash(std::mt19937_64&) = 0;
};

struct FailingMemory final : Disk {
  Store& open() override { return store; }
  void fail_soon(std::mt19937_64& random) override {
    store.failure =
        random() % 2 == 0 ? MemoryStore::Failure::before_writing : MemoryStore::Failure::after_writing;
  }
  void crash(std::mt19937_64& /*random*/) override { store.failure = MemoryStore::Failure::none; }
  MemoryStore store;
};

struct RocksWithPowerCuts final : Disk {
  Store& open() override { return *(store = open_rocks_store(folder / "state", &power)); }
  void fail_soon(std::mt19937_64& random) override { power.cut_after(static_cast<int>(random() % 2)); }
  void crash(std::mt19937_64& random) override {
    power.cut_after(0);
    store.reset();
    power.restore(static_cast<double>(random() % 3) / 2);
  }
  TempFolder folder;
  PowerCut power;
  std::unique_ptr<Store> store;
};

// A commit fails since another node has taken the partition, and that node carries on.
struct RedisWithTakeovers final : Disk {
  Store& open() override {
    store.emplace(server.client(), keys, 0, folder / std::to_string(++owners));
    REQUIRE(store->claim("node", 0s));
    return *store;
  }
  void fail_soon(std::mt19937_64& /*random*/) override {
    REQUIRE(RedisStore(server.client(), keys, 0, "").claim("other", 0s));
  }
  void crash(std::mt19937_64& /*random*/) override {}
  TempFolder folder;
  RedisProcess server;
  RedisKeys keys{"test"};
  int owners = 0;
  std::optional<RedisStore> store;
};

class Trial {
 public:
  Trial(Disk& disk, std::uint64_t seed) : disk_(disk), random_(seed) {
    options_.politeness = {.delay = delay,
                           .per_host = per_host,
                           .per_address = per_address,
                           .retries = retries,
                           .retry_wait = retry_wait,
                           .robots = false};
    options_.rules.scope = ScopeKind::any;
    options_.seed = seed;
    // Either a filter that errs all the time under a whole audit, or a good one that is mostly trusted.
    options_.filter = {8, seed % 2 == 0 ? 0.4 : 1e-9};
    options_.audit_share = seed % 2 == 0 ? 1 : 0.25;
    if (seed % 3 == 0) options_.limits = {.active_hosts = 3, .resident_hosts = 3, .leases_per_turn = 4};
    open();
  }

  void run(int steps) {
    for (int i = 0; i < steps; ++i) {
      step();
      check_totals();
    }
    for (int i = 0; !lease(4); ++i) {
      REQUIRE(i < 10'000);
      while (!out_.empty()) complete(200);
      clock_.time += delay;
    }
    check_totals();
    CHECK(live_.count(UrlState::queued) == 0);
    commit(partition_->state());
    CHECK(journal_.reports.size() == live_.reports);
  }

 private:
  struct ActiveLease {
    Lease lease;
    Time deadline;
  };

  void step() {
    const auto roll = random_() % 100;
    if (roll < 5) return offer();
    if (roll < 30) return static_cast<void>(lease(1 + random_() % 4));
    if (roll < 55) return complete(200);
    if (roll < 62) return complete(500);
    if (roll < 65) return complete(0);
    if (roll < 82) return static_cast<void>(clock_.time += roll == 65 ? lease_time : 400ms);
    if (roll < 85) return forget();
    if (roll < 97) {
      roll < 94 ? commit(partition_->state()) : save_filter(partition_->state());
      durable_ = live_;
      return;
    }
    if (roll == 97) {
      partition_->close();
      durable_ = live_;
    }
    restart(roll == 98);
  }

  std::string random_url() {
    return "http://" + std::string(1, static_cast<char>('a' + random_() % model_hosts)) + ".test/" +
           std::to_string(random_() % pages_per_host);
  }

  void offer() {
    const std::string url = random_url();
    const std::array<std::string_view, 1> seeds = {url};
    REQUIRE(partition_->offer(seeds, SeedSource::list).front() ==
            (live_.urls.contains(url) ? Verdict::seen : Verdict::accepted));
    live_.offer(url);
  }

  void forget() {
    const std::string url = random_url();
    const auto known = live_.urls.find(url);
    REQUIRE(partition_->forget(url) ==
            (known == live_.urls.end() ? std::nullopt : std::optional(known->second.state)));
    if (known != live_.urls.end() && known->second.state != UrlState::queued) known->second = {};
  }

  // Returns whether the crawl has finished.
  bool lease(std::size_t most) {
    const Time now = clock_.time;
    const Leases given = partition_->lease(most, lease_time);
    std::erase_if(out_, [&](const ActiveLease& active) {
      if (active.deadline > now) return false;
      live_.attempt(active.lease.url, 0, now);
      REQUIRE(!partition_->complete(active.lease, {.status = 200}, page({"/late"}).links));
      return true;
    });
    for (const Lease& lease : given.leases) {
      check_lease(lease);
      last_request_[host_of(lease.url)] = now;
      out_.push_back({lease, now + lease_time});
    }
    return given.finished;
  }

  void check_lease(const Lease& lease) {
    INFO(lease.url);
    const Model::Url& url = live_.urls.at(lease.url);
    REQUIRE(url.state == UrlState::queued);
    REQUIRE(url.not_before <= clock_.time);
    REQUIRE(last_request_[host_of(lease.url)] + delay <= clock_.time);
    std::size_t on_host = 0;
    std::size_t on_address = 0;
    for (const ActiveLease& active : out_) {
      REQUIRE(active.lease.url != lease.url);
      on_host += host_of(active.lease.url) == host_of(lease.url) ? 1 : 0;
      on_address += !lease.address.empty() && active.lease.address == lease.address ? 1 : 0;
    }
    REQUIRE(on_host < (lease.address.empty() ? 1 : per_host));
    REQUIRE(on_address < per_address);
  }

  // Status 0 defers the lease.
  void complete(std::uint16_t code) {
    if (out_.empty()) return;
    std::swap(out_[random_() % out_.size()], out_.back());
    const Lease lease = out_.back().lease;
    out_.pop_back();
    Answer answer = code == 0 ? failure(Fault::deferred) : status(code);
    answer.outcome.address = address_of(lease.url);
    for (int i = 0; i < 4 && code == 200; ++i) {
      const std::string link = random_url();
      answer.links.add(link, LinkKind::page);
      live_.offer(link);
    }
    if (random_() % 2 == 0) partition_->release(lease, answer.outcome);
    REQUIRE(partition_->complete(lease, answer.outcome, answer.links));
    REQUIRE(!partition_->complete(lease, answer.outcome, answer.links));
    last_request_[host_of(lease.url)] = code == 0 ? Time() : clock_.time;
    if (code != 0) live_.attempt(lease.url, code, clock_.time);
  }

  void restart(bool after_failed_commit) {
    if (after_failed_commit) {
      offer();  // so there is something to commit, and the count of offers tells whether it was
      disk_.fail_soon(random_);
      REQUIRE_THROWS(commit(partition_->state()));
      REQUIRE_THROWS(partition_->close());
    }
    partition_.reset();
    disk_.crash(random_);
    out_.clear();
    open();
    if (after_failed_commit && partition_->reader().progress().stats.links.verdicts.total() == live_.offered)
      durable_ = live_;
    live_ = durable_;
    REQUIRE(journal_.reports.size() == live_.reports);
  }

  void open() { partition_.emplace(disk_.open(), clock_, options_, &journal_); }

  void check_totals() const {
    const Stats stats = partition_->reader().progress().stats;
    REQUIRE(stats.links.verdicts.total() == live_.offered);
    REQUIRE(stats.links.verdicts[Verdict::accepted] == live_.urls.size());
    REQUIRE(stats.urls.in_flight == out_.size());
    REQUIRE(stats.urls.queued == live_.count(UrlState::queued) - out_.size());
    REQUIRE(stats.urls.fetched == live_.count(UrlState::fetched));
    REQUIRE(stats.urls.failed == live_.count(UrlState::failed));
    REQUIRE(stats.statuses.total() == stats.urls.fetched);
  }

  Disk& disk_;
  std::mt19937_64 random_;
  ManualClock clock_;
  MemoryJournal journal_;
  FrontierOptions options_;
  std::optional<Partition> partition_;
  Model live_;
  Model durable_;
  std::vector<ActiveLease> out_;
  std::map<std::string, Time> last_request_;  // as the hosts remember it, which no crash changes
};

}  // namespace

TEST_CASE("the frontier follows the model on a store that fails commits") {
  const auto seed = GENERATE(range(0, 24));
  CAPTURE(seed);
  FailingMemory disk;
  Trial(disk, seed).run(800);
}

TEST_CASE("the frontier follows the model on RocksDB, through power cuts") {
  const auto seed = GENERATE(range(100, 103));
  CAPTURE(seed);
  RocksWithPowerCuts disk;
  Trial(disk, seed).run(600);
}

TEST_CASE("the frontier follows the model on Redis, through takeovers") {
  const auto seed = GENERATE(range(200, 203));
  CAPTURE(seed);
  RedisWithTakeovers disk;
  Trial(disk, seed).run(600);
}
