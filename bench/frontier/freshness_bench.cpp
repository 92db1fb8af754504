// How fresh a continuous crawl keeps a simulated web, beside a fixed interval with as many requests.
//
//   freshness_bench FOLDER
//
// 2,000 pages change at random for half a year. The crawl has the default bounds of an hour and 30 days.
#include <cstdio>

#include "bench/frontier/workload.hpp"
#include "storage/rocks_store.hpp"
#include "tests/support/changing_web.hpp"

namespace {

using namespace seine;
using namespace std::chrono_literals;
using std::chrono::days;

constexpr std::size_t pages = 2000;

// The pages are divided evenly among the times.
void compare(const char* folder, const char* name, const std::vector<Duration>& times_between_changes) {
  std::vector<Duration> of_pages(pages);
  for (std::size_t page = 0; page < pages; ++page)
    of_pages[page] = times_between_changes[page % times_between_changes.size()];
  const test::ChangingWeb web(of_pages, days(180));
  const auto crawl = [&](RevisitBounds bounds) {
    const bench::Scratch scratch(folder);
    return web.crawl(*open_rocks_store(scratch.path / "state"), bounds);
  };
  const test::Freshness adaptive = crawl({1h, days(30)});
  const test::Freshness fixed = crawl(web.fixed_interval(adaptive.requests));
  std::printf("| %s | %lu | %.1f%% | %lu | %.1f%% | %.2f |\n", name, adaptive.requests,
              100 * (1 - adaptive.share), fixed.requests, 100 * (1 - fixed.share),
              (1 - adaptive.share) / (1 - fixed.share));
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: freshness_bench FOLDER");
  std::puts(
      "| Pages change | Requests | Stale | Fixed: requests | Stale | Ratio |\n|---|---|---|---|---|---|");
  const Duration year = days(365);
  compare(arguments[1], "a tenth daily, the rest yearly",
          {24h, year, year, year, year, year, year, year, year, year});
  compare(arguments[1], "daily, weekly, monthly or yearly", {24h, days(7), days(30), year});
  compare(arguments[1], "hourly, daily, weekly, monthly or yearly", {1h, 24h, days(7), days(30), year});
  compare(arguments[1], "all weekly", {days(7)});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
