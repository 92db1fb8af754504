#include <random>

#include "tests/frontier/rig.hpp"

using namespace seine;
using namespace seine::test;

TEST_CASE("past fetches take their URLs out of the queue, in any order, and leave the rest") {
  std::mt19937 random(GENERATE(1, 2));
  Rig rig;
  rig.options.politeness.delay = 0s;
  Urls urls = numbered("http://a.test/" + std::string(30, 'x'), 1500);
  rig.seed(urls);
  std::shuffle(urls.begin(), urls.end(), random);
  for (std::uint64_t taken = 1; taken <= 300; ++taken, urls.pop_back()) {
    const PastFetch fetch{urls.back(), rig.clock.time - 1h, {true, 1, taken}};
    const Lease lease = lease_past_page(rig->state(), fetch).value();
    REQUIRE(lease.url == fetch.url);
    REQUIRE(rig->complete(lease, {.status = 200, .archive = fetch.archive}, {}));
    REQUIRE(!lease_past_page(rig->state(), fetch));
    REQUIRE(rig->reader().explain(fetch.url).record.time == fetch.time);
    if (random() % 100 == 0) rig.restart();
  }
  CHECK(!lease_past_page(rig->state(), {"http://a.test/unknown"}));
  Urls rest = rig.crawl().urls;
  std::ranges::sort(rest);
  std::ranges::sort(urls);
  CHECK((rest == urls));
  CHECK(rig.stats().urls.fetched == 1500);
}
