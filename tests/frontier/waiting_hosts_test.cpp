// Hosts that wait: for their time, for their address, or for the host that has their robots.txt.
#include "tests/frontier/rig.hpp"

using namespace seine;
using namespace seine::test;

namespace {

Urls front_pages(const std::string& name, int count) {
  Urls urls = numbered("http://" + name, count);
  for (std::string& url : urls) url += ".test/";
  return urls;
}

Answer come_back_later(const Lease& /*lease*/) {
  Answer answer = status(429);
  answer.outcome.retry_after = 3000s;
  return answer;
}

}  // namespace

TEST_CASE("hosts that wait keep no ready host from its turn, and are not asked early") {
  Rig rig;
  rig.options.limits = {.active_hosts = 4, .resident_hosts = 4};
  rig.seed(front_pages("busy", 20));
  const Time start = rig.clock.time;
  CHECK(rig.crawl(come_back_later, 20).times.back() == start);

  const int stop = GENERATE(0, 1, 2);
  if (stop == 1) rig.restart();
  if (stop == 2) rig.commit_and_crash();
  rig.seed({"http://ready.test/"});
  const Visits ready = rig.crawl(web_of({}), 1);
  CHECK(ready.urls == Urls{"http://ready.test/"});
  CHECK(ready.times.front() <= start + 1s);
  CHECK(rig->reader().progress().active_hosts <= 4);
  for (const std::string& url : front_pages("busy", 20)) {
    const HostReport host = rig->reader().report_host(UrlView(url).authority()).value();
    CHECK((host.wait == HostWait::retry_after && host.until == start + 3000s));
  }

  CHECK(rig.crawl().times == std::vector<Time>(20, start + 3000s));
  CHECK(rig.stats().statuses[2] == 21);
}

TEST_CASE("a sleeping host wakes for a new URL, and for a shorter delay") {
  Rig rig;
  rig.options.limits = {.active_hosts = 1, .resident_hosts = 1};
  const bool for_new_url = GENERATE(true, false);
  rig.options.politeness.retry_wait = for_new_url ? 1h : 0h;
  rig.options.politeness.delay = for_new_url ? 0h : 1h;
  rig.seed({"http://a.test/", "http://b.test/"});
  const Time start = rig.clock.time;
  rig.crawl([](const Lease&) { return status(500); }, 2);
  if (for_new_url) {
    rig.seed({"http://a.test/new"});
  } else {
    rig.restart();
    rig.options.politeness.delay = 1s;
  }
  const Visits visits = rig.crawl();
  const auto first = std::ranges::find(visits.urls, for_new_url ? "http://a.test/new" : "http://a.test/");
  CHECK(visits.times.at(first - visits.urls.begin()) <= start + 1s);
}

TEST_CASE("hosts that wait for one address keep no other host from its turn") {
  Rig rig;
  rig.options.limits = {.active_hosts = 4, .resident_hosts = 4};
  rig.options.politeness.per_address = 1;
  rig.seed(front_pages("parked", 20));
  rig.seed({"http://other.test/"});
  std::optional<Lease> slow;
  for (Lease lease = *rig.next(); lease.url != "http://other.test/"; lease = *rig.next()) {
    if (lease.address.empty()) {
      rig->complete(lease, {.fault = Fault::deferred, .address = "192.0.2.1"}, {});
    } else {
      REQUIRE(!std::exchange(slow, lease));
    }
  }
  rig.restart();
  CHECK(rig.crawl().urls.size() == 21);
}

TEST_CASE("a robots.txt that redirects to another host keeps that host's delay, and gets its turn") {
  Rig rig;
  rig.options.politeness.robots = true;
  if (GENERATE(false, true)) rig.options.limits = {.active_hosts = 3, .resident_hosts = 3};
  rig.seed(numbered("http://central.test/", 40));
  rig.seed(front_pages("site", 8));
  const Visits visits = rig.crawl([](const Lease& lease) {
    const bool redirects = lease.kind == LeaseKind::robots && lease.url.starts_with("http://site");
    return redirects ? Answer{{.status = 301, .location = "http://central.test/rules.txt"}} : page();
  });

  Visits central;
  for (std::size_t i = 0; i < visits.urls.size(); ++i) {
    if (!visits.urls[i].starts_with("http://central.test/")) continue;
    central.urls.push_back(visits.urls[i]);
    central.times.push_back(visits.times[i]);
  }
  CHECK(central.urls.size() == 1 + 40 + 8);
  CHECK(std::ranges::min(central.gaps()) >= 1);
  CHECK(std::count(central.urls.begin(), central.urls.begin() + 30, "http://central.test/rules.txt") == 8);
  CHECK(rig.stats().urls.fetched == 48);
}

TEST_CASE("it keeps that host's limit too, also where two hosts redirect to each other") {
  Rig rig;
  rig.options.politeness = {.delay = 0s, .per_address = 100};
  rig.seed(front_pages("site", 6));
  for (bool finished = false; !finished; rig.clock.time += 5ms) {
    Leases given = rig->lease(10);
    std::set<std::string> hosts;
    for (const Lease& lease : given.leases) REQUIRE(hosts.emplace(UrlView(lease.url).authority()).second);
    for (const Lease& lease : given.leases) {
      Answer answer = page();
      if (lease.url.ends_with("/robots.txt")) {
        const char* other =
            lease.url.starts_with("http://site0") ? "http://site1.test/r" : "http://site0.test/r";
        answer.outcome = {.status = 301, .location = other};
      }
      rig.complete(lease, answer);
    }
    finished = given.finished;
  }
  CHECK(rig.stats().urls.fetched == 6);
}
