#include "tests/frontier/rig.hpp"

namespace seine::test {
namespace {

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
