// Which of a host's URLs comes first.
#include <random>

#include "tests/frontier/rig.hpp"

namespace seine::test {
namespace {

std::ptrdiff_t place_of(const std::string& path, const Visits& visits) {
  return std::ranges::find(visits.urls, "http://a.test/" + path) - visits.urls.begin();
}

TEST_CASE("by importance, a URL that many pages link comes before shallower ones that few do") {
  Rig rig;
  rig.options.order.by_importance = GENERATE(false, true);
  rig.seed({"http://a.test/"});
  const Web web = [](const Lease& lease) {
    return lease.depth == 0 ? page(numbered("/leaf", 64)) : page({"/popular", "/popular"});
  };
  const Visits before = rig.crawl(web, 2);
  if (GENERATE(false, true)) rig.commit_and_crash();
  const Visits visits = rig.crawl(web);
  CHECK(before.urls.size() + visits.urls.size() == 66);
  CHECK((rig.options.order.by_importance ? place_of("popular", visits) <= 2
                                         : place_of("popular", visits) == 63));
}

TEST_CASE("weights add up, and outrank depth and importance") {
  Rig rig;
  rig.options.order = {GENERATE(false, true), {{"/docs/", 20}, {"old", -30}}};
  rig.seed({"http://a.test/"});
  const Web web = web_of({{"http://a.test/", page({"/old", "/docs/old", "/other", "/docs/1"})},
                          {"http://a.test/docs/1", page({"/docs/2", "/old", "/other"})}});
  CHECK(rig.crawl(web).urls == Urls{"http://a.test/", "http://a.test/docs/1", "http://a.test/docs/2",
                                    "http://a.test/other", "http://a.test/docs/old", "http://a.test/old"});
}

TEST_CASE("by importance, a random site is fetched whole and once, through crashes and with little memory") {
  const unsigned seed = GENERATE(range(1U, 5U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  constexpr int pages = 400;
  std::map<std::string, Answer> site;
  for (int number = 0; number < pages; ++number) {
    Urls links = {"/" + std::to_string((number + 1) % pages)};
    for (int i = 0; i < 8; ++i) links.push_back("/" + std::to_string(random() % (1 + random() % pages)));
    site["http://a.test/" + std::to_string(number)] = page(links);
  }
  Rig rig(std::make_unique<MemoryStore>());
  rig.options.order.by_importance = true;
  if (seed % 2 == 0) rig.options.limits.ranked_urls = 16;
  rig.seed({"http://a.test/0"});
  std::multiset<std::string> fetched;
  for (Urls some; !(some = rig.crawl(web_of(site), 60).urls).empty(); rig.commit_and_crash())
    fetched.insert(some.begin(), some.end());
  CHECK(fetched.size() == pages);
  CHECK(std::set(fetched.begin(), fetched.end()).size() == pages);
  CHECK(rig.stats().urls.queued == 0);
  commit(rig->state());
  rig.store->scan(Table::queues, [](Key, std::string_view) { FAIL("a chunk or a tombstone is left"); });
}

}  // namespace
}  // namespace seine::test
