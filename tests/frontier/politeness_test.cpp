#include "tests/frontier/rig.hpp"

using namespace seine;
using namespace seine::test;
using Seconds = std::vector<double>;

namespace {

// Gives the answers in turn, and then plain pages.
Web in_turn(std::vector<Answer> answers) {
  return [answers = std::move(answers), turn = std::size_t{0}](const Lease&) mutable {
    return turn < answers.size() ? answers[turn++] : page();
  };
}

HostWait wait_of(Rig& rig, const char* host) { return rig->reader().report_host(host).value().wait; }

}  // namespace

TEST_CASE("the delay runs from the end of a request, and over a restart") {
  Rig rig;
  rig.seed(numbered("http://a.test/", 4));
  const Lease first = *rig.next();
  CHECK(wait_of(rig, "a.test") == HostWait::fetching);
  const Time ended = rig.clock.time += 5s;
  rig.complete(first, page());
  CHECK(wait_of(rig, "a.test") == HostWait::delay);
  rig.restart();
  CHECK(rig.crawl().times == std::vector<Time>{ended + 1s, ended + 2s, ended + 3s});
}

TEST_CASE("after a crash every host waits out one delay") {
  Rig rig;
  rig.seed({"http://a.test/", "http://b.test/"});
  rig.commit_and_crash();
  const Time reopened = rig.clock.time += 1h;
  CHECK(rig.crawl().times == std::vector<Time>{reopened + 1s, reopened + 1s});
}

TEST_CASE("robots.txt comes first, sets the delay up to a cap, and lasts a day") {
  const auto [asked, obeyed] = GENERATE(std::pair(10s, 10.0), std::pair(9000s, 60.0), std::pair(0s, 1.0));
  Rig rig;
  rig.options.politeness.robots = true;
  rig.seed(numbered("http://a.test/", 3));
  const Answer robots{{.status = 200, .robots_rules = "rules", .crawl_delay = asked}};
  const Visits visits = rig.crawl(in_turn({robots}), 2);
  CHECK(visits.urls == Urls{"http://a.test/robots.txt", "http://a.test/0"});
  CHECK(visits.gaps() == Seconds{obeyed});
  CHECK(wait_of(rig, "a.test") == (asked == 0s ? HostWait::delay : HostWait::crawl_delay));

  rig.restart();
  const Lease lease = *rig.next();
  CHECK(lease.robots_rules == "rules");
  CHECK(rig.clock.time - visits.times.back() == std::chrono::duration<double>(obeyed));
  rig.complete(lease, page());
  rig.clock.time += 24h;
  CHECK(rig.crawl().urls == Urls{"http://a.test/robots.txt", "http://a.test/2"});
}

TEST_CASE("Retry-After holds the whole host, up to an hour, and over a crash") {
  const auto [asked, obeyed] = GENERATE(std::pair(120s, 120s), std::pair(86'400s, 3600s));
  Rig rig;
  rig.seed(numbered("http://a.test/", 2));
  Answer busy = status(429);
  busy.outcome.retry_after = asked;
  const Time refused = rig.crawl(in_turn({busy}), 1).times.front();
  rig.commit_and_crash();
  const Visits visits = rig.crawl();
  CHECK(visits.times.front() == refused + obeyed);
  CHECK(visits.urls.size() == 2);
}

TEST_CASE("the delay follows the response time, unless it is 0") {
  Rig rig;
  const bool hasty = GENERATE(false, true);
  if (hasty) rig.options.politeness.delay = 0s;
  rig.seed(numbered("http://a.test/", 3));
  const Answer slow{{.status = 200, .response_time = 4s}};
  CHECK(rig.crawl(in_turn({slow, slow})).gaps() == (hasty ? Seconds{0, 0} : Seconds{8, 8}));
}

TEST_CASE("429 and 503 raise even a delay of 0, and answers bring it down again") {
  Rig rig;
  rig.options.politeness.delay = 0s;
  rig.options.politeness.retries = 0;
  rig.seed(numbered("http://a.test/", 20));
  const Seconds gaps = rig.crawl(in_turn({status(503), status(429), status(503)})).gaps();
  CHECK(Seconds(gaps.begin(), gaps.begin() + 4) == Seconds{1, 2, 4, 3});
  CHECK(gaps.back() == 0);
}

TEST_CASE("hosts on one address share its slots, and hold up no other") {
  Rig rig;
  rig.options.politeness = {.delay = 0s, .per_host = 2, .per_address = 3, .robots = false};
  for (const char* host : {"http://a.test/", "http://b.test/", "http://c.test/", "http://other.test/"})
    rig.seed(numbered(host, 9));

  const Leases first = rig->lease(100);
  REQUIRE(first.leases.size() == 4);  // one each, while their addresses are unknown
  for (const Lease& lease : first.leases) {
    rig.complete(lease, {{.status = 200,
                          .address = lease.url.starts_with("http://other") ? "192.0.2.2" : "192.0.2.1"}});
  }
  std::map<std::string, int> by_address;
  const Leases second = rig->lease(100);
  for (const Lease& lease : second.leases) ++by_address[lease.address];
  CHECK(by_address == std::map<std::string, int>{{"192.0.2.1", 3}, {"192.0.2.2", 2}});

  rig->release(second.leases.front(), {.status = 200});
  CHECK(rig->lease(100).leases.size() == 1);
}

TEST_CASE("each kind of failure is tried as often as the table says") {
  const auto [answer, requests] = GENERATE(table<Answer, std::size_t>({{status(404), 1},
                                                                       {status(501), 1},
                                                                       {status(500), 4},
                                                                       {status(503), 4},
                                                                       {failure(Fault::timeout), 4},
                                                                       {failure(Fault::connect), 4},
                                                                       {failure(Fault::bad_reply), 2},
                                                                       {failure(Fault::no_such_host), 2},
                                                                       {failure(Fault::certificate), 1}}));
  CAPTURE(answer.outcome.status, policy_for(answer.outcome.fault).name);
  Rig rig;
  rig.seed({"http://a.test/"});
  CHECK(rig.crawl(web_of({{"http://a.test/", answer}})).urls.size() == requests);
  CHECK(rig.stats().urls.failed == (answer.outcome.status == 0 ? 1 : 0));
  CHECK(rig.stats().faults[answer.outcome.fault] == 1);
}

TEST_CASE("the back-off doubles, lets other pages pass, and survives a crash") {
  Rig rig;
  rig.seed({"http://a.test/bad", "http://a.test/good"});
  const Web web = web_of({{"http://a.test/bad", status(500)}});
  const Visits before = rig.crawl(web, 3);
  CHECK(before.urls == Urls{"http://a.test/bad", "http://a.test/good", "http://a.test/bad"});
  CHECK(before.gaps() == Seconds{1, 4});
  rig.commit_and_crash();
  CHECK(rig.crawl(web).times == std::vector<Time>{before.times.back() + 10s, before.times.back() + 30s});
}

TEST_CASE("a host that goes silent is parked, probed at growing intervals, and given up") {
  Rig rig;
  rig.options.politeness.robots = true;
  rig.seed(numbered("http://a.test/", 500));
  rig.crawl(web_of({}), 11);
  const Web dead = [](const Lease&) { return failure(Fault::connect); };

  SECTION("for good") {
    const Visits probes = rig.crawl(dead);
    CHECK(probes.gaps() == Seconds{5, 10, 20, 40, 80, 160, 320, 640});
    CHECK(probes.urls.back() == "http://a.test/robots.txt");
    CHECK(rig.stats().urls.failed == 490);
    CHECK(wait_of(rig, "a.test") == HostWait::given_up);
  }
  SECTION("unless it comes back") {
    rig.crawl(dead, 6);
    CHECK(wait_of(rig, "a.test") == HostWait::parked);
    rig.crawl();
    CHECK(rig.stats().urls.fetched == 500);
  }
}

TEST_CASE("a day without a network costs no URL") {
  const Fault fault = GENERATE(Fault::dns, Fault::no_such_host, Fault::connect, Fault::timeout);
  CAPTURE(policy_for(fault).name);
  Rig rig;
  rig.options.politeness.robots = true;
  for (const std::string& host : numbered("http://h", 10)) rig.seed(numbered(host + ".test/", 20));
  rig.crawl(web_of({}), 50);
  const Time back = rig.clock.time + 24h;
  rig.crawl([&](const Lease&) { return rig.clock.time < back ? failure(fault) : page(); });
  CHECK(rig.stats().urls.fetched == 200);
  CHECK(rig.clock.time < back + 10min);
  CHECK(rig.has_noticed(Notice::network_down));
  CHECK(rig.has_noticed(Notice::network_back));
}

TEST_CASE("many dead hosts do not pass for a dead network") {
  Rig rig;
  rig.options.politeness.robots = true;
  rig.seed({"http://a.test/", "http://b.test/"});
  rig.seed(numbered("http://dead", 300));
  rig.crawl([](const Lease& lease) {
    return lease.url.starts_with("http://dead") ? failure(Fault::no_such_host) : page();
  });
  CHECK(rig.stats().urls.failed == 300);
  CHECK(rig.notices.empty());
}

TEST_CASE("an expired lease makes its URL available at once, a limited number of times") {
  Rig rig;
  rig.options.politeness.delay = 0s;
  rig.seed({"http://a.test/"});
  for (int i = 0; i < 4; ++i) {
    CHECK(rig->lease(1, 60s).leases.size() == 1);
    CHECK(rig->lease(1, 60s).ask_again == rig.clock.time + 60s);
    rig.clock.time += 60s;
  }
  CHECK(rig->lease(1, 60s).finished);
  CHECK(rig.stats().faults[Fault::lease_expired] == 1);
}

TEST_CASE("a budget leaves the rest queued for a run without it") {
  Rig rig;
  const auto [budgets, fetched] = GENERATE(table<Budgets, std::size_t>({{{.pages = 7}, 7},
                                                                        {{.bytes = 450}, 5},
                                                                        {{.sites = {.per_host = 4}}, 12},
                                                                        {{.sites = {.per_domain = 6}}, 12}}));
  rig.options.budgets = budgets;
  for (const char* host : {"http://a.example.org/", "http://b.example.org/", "http://example.net/"})
    rig.seed(numbered(host, 10));
  const Web web = [](const Lease&) { return Answer{{.status = 200, .bytes = 100}}; };
  CHECK(rig.crawl(web).urls.size() == fetched);
  rig.restart();
  CHECK(rig.crawl(web).urls.empty());
  rig.restart();
  rig.options.budgets = {};
  CHECK(rig.crawl(web).urls.size() == 30 - fetched);
}

TEST_CASE("hosts that wait in line get their turn before a large one ends") {
  Rig rig;
  rig.options.limits = {.active_hosts = 1, .resident_hosts = 1, .leases_per_turn = 5};
  rig.options.politeness.delay = 0s;  // or the large one would give way whenever it waits
  rig.seed(numbered("http://large.test/", 50));
  rig.seed({"http://small.test/"});
  CHECK(wait_of(rig, "small.test") == HostWait::in_line);
  const Visits visits = rig.crawl();
  CHECK(visits.urls.size() == 51);
  CHECK(visits.urls[5] == "http://small.test/");

  commit(rig->state());
  std::map<std::string, std::uint64_t> fetched;
  rig->reader().scan_hosts([&](const HostReport& host) { fetched[host.name] = host.fetched; });
  CHECK(fetched == std::map<std::string, std::uint64_t>{{"large.test", 50}, {"small.test", 1}});
}
