#include <atomic>
#include <seine/frontier.hpp>
#include <thread>

#include "frontier/model/manifest.hpp"
#include "storage/rocks_store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine::test {
namespace {

using namespace std::chrono_literals;
using Verdicts = std::vector<Frontier::Verdict>;
using Receipts = std::vector<Frontier::Receipt>;

Stats totals_on_disk(const TempFolder& folder) {
  return read_manifest(*read_rocks_store(folder.path() / "state")).value().stats;
}

TEST_CASE("the library's offers and completions are on disk when they return") {
  using enum Frontier::Verdict;
  const TempFolder folder;
  Frontier frontier(folder.path(), {.exclude = {"secret"}, .delay = 0s});
  const std::string bytes("\0\xFF", 2);
  CHECK(frontier.offer({{"http://a.test/", -3, bytes},
                        "http://A.test",
                        "http://a.test/secret",
                        "a",
                        {"http://b.test/", 256},
                        {"http://b.test/", 0, std::string(1025, 'm')}}) ==
        Verdicts{accepted, seen, excluded, invalid, invalid, invalid});
  CHECK(totals_on_disk(folder).urls.queued == 1);

  const Frontier::Lease lease = frontier.lease(10).leases.at(0);
  CHECK(lease.priority == -3);
  CHECK(lease.metadata == bytes);
  const Frontier::Result done{lease.token, 200, {"/b", "/c"}};
  CHECK(frontier.complete({{lease.token, 1000}, done, done, {"", 200}}) ==
        Receipts{Frontier::Receipt::invalid, Frontier::Receipt::completed, Frontier::Receipt::stale,
                 Frontier::Receipt::stale});
  CHECK(totals_on_disk(folder).urls.queued == 2);
  CHECK(frontier.stats().skipped == 5);
}

TEST_CASE("a folder has one Frontier at a time, and the next carries on") {
  const TempFolder folder;
  std::string token;
  {
    Frontier first(folder.path(), {.delay = 0s});
    first.offer({"http://a.test/"});
    Frontier moved = std::move(first);
    token = moved.lease(1).leases.at(0).token;
    CHECK_THROWS_AS(Frontier(folder.path() / "."), std::runtime_error);
  }
  Frontier next(folder.path(), {.delay = 0s});
  CHECK(next.lease(1).leases.at(0).url == "http://a.test/");
  CHECK(next.complete({{token, 200}}) == Receipts{Frontier::Receipt::stale});
  CHECK_THROWS_AS(next.lease(1, 0s), std::invalid_argument);
}

TEST_CASE("a wrong option of the library makes no folder") {
  const TempFolder folder;
  for (const Frontier::Options& options : std::vector<Frontier::Options>{{.include = {"("}},
                                                                         {.max_pages = 0},
                                                                         {.delay = -1s},
                                                                         {.per_host = 0},
                                                                         {.per_ip = 0},
                                                                         {.retries = 101},
                                                                         {.capacity = 0},
                                                                         {.error_rate = 1},
                                                                         {.audit = 2}}) {
    CHECK_THROWS_AS(Frontier(folder.path() / "new", options), std::invalid_argument);
  }
  CHECK_FALSE(std::filesystem::exists(folder.path() / "new"));
}

TEST_CASE("threads that share a Frontier fetch each page once") {
  constexpr int pages = 600;
  const auto url_of = [](int page) {
    return Frontier::Url("http://host" + std::to_string(page % 20) + ".test/" + std::to_string(page),
                         page % 3, std::to_string(page));
  };
  const TempFolder folder;
  Frontier frontier(folder.path(), {.scope = Frontier::Scope::any, .delay = 0s, .per_host = 4, .audit = 1});
  frontier.offer({url_of(0)});
  std::array<std::atomic<int>, pages> visits{};
  const auto work = [&] {
    for (auto next = frontier.lease(8); !next.finished; next = frontier.lease(8)) {
      std::vector<Frontier::Result> results;
      for (const Frontier::Lease& lease : next.leases) {
        const int page = std::stoi(lease.metadata);
        ++visits.at(page);
        results.push_back(
            {lease.token, 200, {url_of((2 * page + 1) % pages), url_of((2 * page + 2) % pages)}});
      }
      frontier.complete(results);
    }
  };
  std::array<std::thread, 4> workers;
  for (std::thread& worker : workers) worker = std::thread(work);
  for (std::thread& worker : workers) worker.join();
  CHECK(std::count(visits.begin(), visits.end(), 1) == pages);
  CHECK(totals_on_disk(folder).urls.fetched == pages);
}

}  // namespace
}  // namespace seine::test
