// A partition with a clock to turn, and a made-up web to run it against.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "frontier/model/fault_policy.hpp"
#include "frontier/partition/partition.hpp"
#include "frontier/partition/replay.hpp"
#include "frontier/partition/requeue.hpp"
#include "storage/rocks_store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/redis_server.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine::test {

using namespace std::chrono_literals;
using Urls = std::vector<std::string>;

struct ManualClock final : Clock {
  Time now() const override { return time; }
  Time time = std::chrono::sys_days(std::chrono::year(2026) / 6 / 1);
};

struct MemoryJournal final : Journal {
  void open(std::string_view mark) override {
    reports.resize(mark.empty() ? 0 : std::stoul(std::string(mark)));
  }
  std::string sync(const JournalEntries& more) override {
    reports.insert(reports.end(), more.reports.begin(), more.reports.end());
    skips.insert(skips.end(), more.skips.begin(), more.skips.end());
    return std::to_string(reports.size());
  }
  std::vector<Report> reports;
  std::vector<SkippedLink> skips;
};

struct Answer {
  Outcome outcome{.status = 200};
  LinkList links;
};

inline Answer page(const Urls& links = {}, LinkKind kind = LinkKind::page) {
  Answer answer;
  for (const std::string& link : links) answer.links.add(link, kind);
  return answer;
}
inline Answer status(std::uint16_t code) { return {{.status = code, .fault = fault_of_status(code)}}; }
inline Answer failure(Fault fault) { return {{.fault = fault}}; }
inline Answer redirect(const std::string& to) {
  Answer answer = page({to}, LinkKind::redirect);
  answer.outcome = {.status = 302, .location = to};
  return answer;
}

using Web = std::function<Answer(const Lease&)>;

// Pages by their URL; all others have no links.
inline Web web_of(std::map<std::string, Answer> pages) {
  return [pages = std::move(pages)](const Lease& lease) {
    return pages.contains(lease.url) ? pages.at(lease.url) : page();
  };
}

inline Urls numbered(const std::string& prefix, int count) {
  Urls urls;
  for (int i = 0; i < count; ++i) urls.push_back(prefix + std::to_string(i));
  return urls;
}

struct Visits {
  // From each request to the next.
  std::vector<double> gaps() const {
    std::vector<double> seconds;
    for (std::size_t i = 1; i < times.size(); ++i)
      seconds.push_back(std::chrono::duration<double>(times[i] - times[i - 1]).count());
    return seconds;
  }
  Urls urls;
  std::vector<Time> times;
};

// ctest runs these tests twice, the second time with SEINE_TEST_STORE=redis.
inline bool on_redis() {
  const char* store = std::getenv("SEINE_TEST_STORE");
  return store != nullptr && store == std::string_view("redis");
}
inline std::unique_ptr<Store> new_store(const TempFolder& folder) {
  return on_redis() ? new_redis_store(folder / "cache") : open_rocks_store(folder / "state");
}

// The options count from the first use of the partition, or its next
// restart.
struct Rig {
  explicit Rig(std::unique_ptr<Store> other = nullptr) : store(other ? std::move(other) : new_store(folder)) {
    options.politeness.robots = false;
    options.filter.capacity = 1000;
    options.seed = 1;
    options.notify = [this](const Notice& notice) { notices.push_back(notice); };
  }

  Partition* operator->() {
    if (!partition) partition.emplace(*store, clock, options, &journal);
    return &*partition;
  }
  void restart() {
    (*this)->close();
    partition.reset();
  }
  void commit_and_crash() {
    commit((*this)->state());
    partition.reset();
  }

  std::vector<Verdict> seed(const Urls& urls, SeedSource source = SeedSource::command_line) {
    return (*this)->offer(std::vector<std::string_view>(urls.begin(), urls.end()), source);
  }
  // Turns the clock until there is a lease. Nothing once the crawl has finished.
  std::optional<Lease> next() {
    for (;;) {
      if ((*this)->batch_fill() == BatchFill::full) commit(partition->state());
      Leases given = partition->lease(1);
      if (!given.leases.empty()) return given.leases.front();
      if (given.finished) return {};
      if (partition->batch_fill() == BatchFill::full) continue;
      REQUIRE(given.ask_again != never);
      clock.time = std::max(clock.time, given.ask_again);
    }
  }
  bool complete(const Lease& lease, const Answer& answer) {
    return (*this)->complete(lease, answer.outcome, answer.links);
  }
  // One request at a time, each of which takes no time.
  Visits crawl(const Web& web = web_of({}), std::size_t most = 200'000) {
    Visits visits;
    for (std::optional<Lease> lease; visits.urls.size() < most && (lease = next());) {
      visits.urls.push_back(lease->url);
      visits.times.push_back(clock.time);
      complete(*lease, web(*lease));
    }
    return visits;
  }
  bool has_noticed(Notice::Kind kind) const { return std::ranges::count(notices, kind, &Notice::kind) > 0; }
  Stats stats() { return (*this)->reader().progress().stats; }
  std::uint64_t count(Verdict verdict) { return stats().links.verdicts[verdict]; }

  TempFolder folder;
  ManualClock clock;
  MemoryJournal journal;
  FrontierOptions options;
  std::vector<Notice> notices;
  std::unique_ptr<Store> store;
  std::optional<Partition> partition;
};

// For tests that open a store hundreds of times.
class MemoryStore final : public Store {
 public:
  enum class Failure { none, before_writing, after_writing };

  std::optional<std::string> manifest() const override { return manifest_; }
  std::optional<std::string> get(Table table, Key key) const override {
    if (reads_until_failure >= 0 && reads_until_failure-- == 0) throw std::runtime_error("cannot read");
    const auto found = tables_[table].find(key);
    return found == tables_[table].end() ? std::nullopt : found->second;
  }
  void scan(Table table, const Visitor& visit) const override {
    for (const auto& [key, value] : Batch::Changes(tables_[table])) {
      if (value) visit(key, *value);
    }
  }
  void commit(const Batch& batch, std::string_view manifest) override {
    if (failure != Failure::before_writing) {
      for (std::size_t i = 0; i < table_count; ++i) {
        batch.for_each(static_cast<Table>(i), [&](Key key, auto& value) { tables_.tables[i][key] = value; });
      }
      manifest_ = manifest;
    }
    if (failure != Failure::none) throw std::runtime_error("no space left");
  }
  std::filesystem::path cache_folder() const override { return folder_.path(); }

  Failure failure = Failure::none;
  mutable int reads_until_failure = -1;  // that one read fails, and no other

 private:
  TempFolder folder_;
  Batch tables_;
  std::optional<std::string> manifest_;
};

}  // namespace seine::test
