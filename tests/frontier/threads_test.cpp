#include <atomic>
#include <thread>

#include "frontier/runtime/runtime.hpp"
#include "tests/frontier/rig.hpp"

using namespace seine;
using namespace seine::test;

namespace {

constexpr int tree_pages = 4000;

std::string url_of(int number) {
  return "http://h" + std::to_string(number % 16) + ".test/" + std::to_string(number);
}

// A tree, and links to the pages nearby, for which the threads race.
Answer answer_to(const Lease& lease) {
  const int number = std::stoi(lease.url.substr(lease.url.rfind('/') + 1));
  Answer answer;
  answer.outcome.address = UrlView(lease.url).name();
  for (int i = 1; i <= 8; ++i) answer.links.add(url_of((2 * number + i) % tree_pages), LinkKind::page);
  return answer;
}

}  // namespace

TEST_CASE("threads fetch each page once, beside commits, saves of the filter and readers") {
  FrontierOptions options;
  options.politeness = {.delay = 0s, .per_host = 4, .robots = false};
  options.rules.scope = ScopeKind::any;
  options.limits = {.active_hosts = 8,
                    .resident_hosts = 8,
                    .leases_per_turn = 50,
                    .batch_pages = 60,
                    .keys_between_filter_saves = 200};
  std::tie(options.filter, options.audit_share) = GENERATE(table<FilterSettings, double>({
      {{50, 1e-9}, 0.25},     // grows
      {{50, 0.3}, 1},         // errs
      {{50, 1e-9, 4096}, 0},  // reaches its memory limit
  }));
  const TempFolder folder;
  const SystemClock clock;
  const auto store = new_store(folder);
  MemoryJournal journal;
  Runtime frontier(*store, clock, options, &journal);
  frontier.offer(std::array<std::string_view, 1>{"http://h0.test/0"}, SeedSource::list);

  std::atomic<bool> finished = false;
  std::atomic<int> unbalanced = 0;
  const auto check_balance = [&](const Stats& stats) {
    const UrlStats& urls = stats.urls;
    unbalanced +=
        stats.links.verdicts[Verdict::accepted] != urls.queued + urls.in_flight + urls.fetched ? 1 : 0;
  };
  std::array<std::thread, 4> workers;
  for (std::thread& worker : workers) {
    worker = std::thread([&] {
      while (!finished) {
        const Leases given = frontier.lease(2);
        if (given.finished) finished = true;
        if (given.leases.empty()) std::this_thread::yield();
        for (const Lease& lease : given.leases) {
          const Answer answer = answer_to(lease);
          frontier.complete(lease, answer.outcome, answer.links);
        }
      }
    });
  }
  for (int i = 0; !finished; ++i) {
    check_balance(frontier.reader().progress().stats);
    check_balance(read_manifest(*store)->stats);
    frontier.reader().scan_hosts([](const HostReport&) {});
    frontier.reader().explain(url_of(i % tree_pages));
  }
  for (std::thread& worker : workers) worker.join();
  frontier.close();

  std::set<std::string> fetched;
  for (const Report& report : journal.reports) fetched.insert(report.url);
  CHECK(journal.reports.size() == tree_pages);
  CHECK(fetched.size() == tree_pages);
  CHECK(unbalanced == 0);
  CHECK(read_manifest(*store)->filter.file > 1);
}
