// A crawl in which every URL comes due again.
#include "tests/frontier/rig.hpp"
#include "tests/support/changing_web.hpp"

namespace seine::test {
namespace {

struct ContinuousRig : Rig {
  ContinuousRig() {
    options.politeness.delay = 0s;
    options.revisits = {1h, 100h};
  }
};

Answer version(std::uint64_t digest, const Urls& links = {}) {
  Answer answer = page(links);
  answer.outcome.digest = digest;
  return answer;
}

// To the nearest hour.
std::vector<long> hours_between(const Visits& visits) {
  std::vector<long> hours;
  for (const double gap : visits.gaps()) hours.push_back(std::lround(gap / 3600));
  return hours;
}

TEST_CASE(
    "the interval grows to the most while a page stays the same, and shrinks to the least as it changes") {
  ContinuousRig rig;
  rig.seed({"http://a.test/"});
  const std::vector<long> growing = hours_between(rig.crawl([](const Lease&) { return version(1); }, 15));
  CHECK(std::ranges::is_sorted(growing));
  CHECK(growing.front() == 1);
  CHECK(growing.back() == 100);

  rig.commit_and_crash();
  std::uint64_t digest = 1;
  const std::vector<long> shrinking =
      hours_between(rig.crawl([&](const Lease&) { return version(++digest); }, 40));
  CHECK(std::ranges::is_sorted(shrinking, std::greater()));
  CHECK(shrinking.front() < 100);
  CHECK(shrinking.back() == 1);
  CHECK(rig.stats().urls.fetched == 1);
  CHECK(rig.stats().revisits.made == 54);
  CHECK(rig.stats().revisits.changed == 40);
}

TEST_CASE("a revisit is conditional, and a 304 is no change") {
  ContinuousRig rig;
  rig.seed({"http://a.test/"});
  Answer first = version(1);
  first.outcome.validators.etag = "\"v1\"";
  rig.complete(rig.next().value(), first);
  for (int visit = 0; visit < 2; ++visit) {
    const Lease lease = rig.next().value();
    CHECK(lease.validators.etag == "\"v1\"");
    rig.complete(lease, status(304));
  }
  CHECK(rig.stats().revisits.made == 2);
  CHECK(rig.stats().revisits.changed == 0);
}

TEST_CASE("new URLs and revisits take turns at a host") {
  ContinuousRig rig;
  rig.options.politeness.delay = 1s;
  rig.seed(numbered("http://a.test/old", 5));
  rig.crawl(web_of({}), 5);
  rig.clock.time += 2h;
  rig.seed(numbered("http://a.test/new", 3));
  std::string kinds;
  for (const std::string& url : rig.crawl(web_of({}), 8).urls) kinds += url.at(url.rfind('/') + 1);
  CHECK(kinds == "onononoo");
}

TEST_CASE("a sitemap's later date brings a revisit forward, once") {
  ContinuousRig rig;
  rig.seed({"http://a.test/page"});
  const Time last_visit = rig.crawl([](const Lease&) { return version(1); }, 15).times.back();
  const auto announce = [&](const std::string& sitemap, Time modified) {
    Answer listing = page({"http://a.test/page"});
    listing.links.set_modified(0, modified);
    rig.seed({sitemap});
    rig.complete(rig.next().value(), listing);
  };
  const auto next_visit = [&] {
    for (Lease lease = rig.next().value();; lease = rig.next().value()) {
      rig.complete(lease, version(1));
      if (lease.url == "http://a.test/page")
        return std::chrono::round<std::chrono::hours>(rig.clock.time - last_visit);
    }
  };
  rig.clock.time += 5h;
  SECTION("an earlier date") {
    announce("http://a.test/1.xml", last_visit - 1h);
    CHECK(next_visit() == 100h);
  }
  SECTION("a date that is even in the future") {
    announce("http://a.test/1.xml", last_visit + 1000h);
    CHECK(next_visit() == 5h);
    announce("http://a.test/2.xml", last_visit + 1000h);
    CHECK(next_visit() == 105h);
  }
}

TEST_CASE("a finished crawl can go on as a continuous one, and then end again") {
  Rig rig;
  rig.seed(numbered("http://a.test/", 3));
  const Time start = rig.crawl().times.front();
  rig.options.revisits = {10h, 10h};
  rig.restart();
  const Visits again = rig.crawl(web_of({}), 6);
  CHECK(std::multiset(again.urls.begin(), again.urls.end()).count("http://a.test/1") == 2);
  CHECK(again.times.front() >= start + 10h);
  rig.options.revisits = {};
  rig.restart();
  rig.clock.time += 100h;
  CHECK(rig.crawl().urls.empty());
}

TEST_CASE("a page that fails or is gone is still visited, and its return is a change") {
  ContinuousRig rig;
  rig.options.politeness.retries = 0;
  rig.seed({"http://a.test/"});
  std::vector<std::uint64_t> changes;
  for (const Answer& answer :
       {version(1), status(500), version(1), status(404), status(500), status(404), version(1)}) {
    rig.complete(rig.next().value(), answer);
    changes.push_back(rig.stats().revisits.changed);
  }
  CHECK(changes == std::vector<std::uint64_t>{0, 0, 0, 1, 1, 1, 2});
}

TEST_CASE("a page that was dropped once is visited again, and one that never had an answer is not") {
  ContinuousRig rig;
  rig.seed({"http://a.test/"});
  rig.crawl(web_of({}), 1);
  rig.seed({"http://b.test/"});
  const Visits visits = rig.crawl([](const Lease&) { return failure(Fault::private_address); }, 4);
  CHECK(visits.urls == Urls{"http://b.test/", "http://a.test/", "http://a.test/", "http://a.test/"});
}

TEST_CASE("URLs that robots.txt had kept out stay within their host's budget") {
  ContinuousRig rig;
  rig.options.budgets.sites.per_host = 3;
  rig.seed(numbered("http://a.test/", 10));
  rig.crawl([](const Lease&) { return failure(Fault::robots); }, 10);
  const Urls urls = rig.crawl(web_of({}), 20).urls;
  CHECK(std::set(urls.begin(), urls.end()).size() == 3);
}

TEST_CASE("a host's revisits that are due do not count as queued") {
  ContinuousRig rig;
  rig.seed(numbered("http://a.test/", 5));
  rig.crawl(web_of({}), 5);
  rig.clock.time += 2h;
  rig.crawl(web_of({}), 1);
  CHECK(rig->reader().report_host("a.test")->queued == 0);
}

TEST_CASE("for as many requests, pages are fresher than with a fixed interval") {
  std::vector<Duration> times_between_changes;
  times_between_changes.reserve(60);
  for (int page = 0; page < 60; ++page) times_between_changes.emplace_back(page % 3 == 0 ? 48h : 4000h);
  const ChangingWeb web(times_between_changes, 2000h);
  MemoryStore first;
  MemoryStore second;
  const Freshness adaptive = web.crawl(first, {1h, 720h});
  const Freshness fixed = web.crawl(second, web.fixed_interval(adaptive.requests));
  CHECK(fixed.requests >= adaptive.requests);
  CHECK(1 - adaptive.share < 0.85 * (1 - fixed.share));
}

}  // namespace
}  // namespace seine::test
