// What an operator or a worker changes in a running frontier.
#include "tests/frontier/service_rig.hpp"

namespace seine::test {
namespace {

struct SteeredRig : ServiceRig {
  Steering steer() { return Steering(dispatcher()); }
  LeaseService& service() {
    if (!running) leases.reset();
    return leases ? *leases : leases.emplace(dispatcher());
  }
  void offer(const Urls& urls) {
    std::vector<Frontier::Url> offered(urls.begin(), urls.end());
    service().offer(offered);
  }
  // All that can be had without waiting, sorted.
  Urls fetch(int status = 200) {
    Urls urls;
    for (auto given = service().lease(100, 1min); !given.leases.empty(); given = service().lease(100, 1min)) {
      for (const Frontier::Lease& lease : given.leases) {
        urls.push_back(lease.url);
        service().complete(std::array{Frontier::Result{.token = lease.token, .status = status}});
      }
    }
    std::ranges::sort(urls);
    return urls;
  }
  void restart() {
    dispatcher().runtime().close();
    leases.reset();
    crash();
  }

  std::optional<LeaseService> leases;
};

TEST_CASE("a host's own delay and its pause last across a restart, and end when they are taken back") {
  SteeredRig rig;
  rig.offer({"http://a.test/1", "http://a.test/2", "http://a.test/3", "http://b.test/", "http://c.test/"});
  rig.steer().set_delay("a.test", 1h);
  rig.steer().set_paused("b.test", true);
  rig.restart();
  CHECK(rig.fetch() == Urls{"http://a.test/1", "http://c.test/"});
  rig.clock.advance(59min);
  CHECK(rig.fetch().empty());
  CHECK_FALSE(rig.service().lease(1, 1min).finished);
  rig.clock.advance(1min);
  CHECK(rig.fetch() == Urls{"http://a.test/2"});
  rig.steer().set_delay("a.test", {});
  rig.steer().set_paused("b.test", false);
  CHECK(rig.fetch() == Urls{"http://a.test/3", "http://b.test/"});
}

TEST_CASE("a dropped queue's URLs stay known, and the one that is leased comes back as usual") {
  SteeredRig rig;
  rig.offer(numbered("http://a.test/", 1200));
  const Frontier::Lease out = rig.service().lease(1, 1min).leases.at(0);
  rig.offer({"http://b.test/"});
  CHECK(rig.steer().drop_queue("a.test") == 1199);
  CHECK(rig.service().complete(std::array{Frontier::Result{.token = out.token, .status = 200}}) ==
        std::vector{Frontier::Receipt::completed});
  rig.restart();
  rig.offer({"http://a.test/7", "http://a.test/new"});
  CHECK(rig.fetch() == Urls{"http://a.test/new", "http://b.test/"});
  CHECK(rig.stats().urls.removed == 1199);
}

TEST_CASE("retrying a host queues its failures, and nothing else") {
  SteeredRig rig;
  rig.options.politeness.retries = 0;
  rig.offer({"http://a.test/good"});
  rig.fetch();
  rig.offer({"http://a.test/gone"});
  rig.fetch(404);
  rig.offer({"http://a.test/bad", "http://b.test/bad"});
  rig.fetch(500);
  CHECK(rig.steer().retry_failures("a.test") == 1);
  CHECK(rig.fetch() == Urls{"http://a.test/bad"});
  CHECK(rig.steer().retry_failures("a.test") == 0);
}

TEST_CASE("retrying a host ends its wait after a failure, but not its Retry-After") {
  SteeredRig rig;
  rig.offer({"http://a.test/"});
  Frontier::Result failed{.token = rig.service().lease(1, 1min).leases.at(0).token,
                          .error = Frontier::Error::connect};
  if (GENERATE(false, true)) failed.retry_after = 10min;
  rig.service().complete({&failed, 1});
  CHECK(rig.fetch().empty());
  rig.steer().retry_failures("a.test");
  CHECK(rig.fetch().size() == (failed.retry_after ? 0 : 1));
}

TEST_CASE("a change to the excludes holds for queued URLs, and outranks the flags of the next run") {
  SteeredRig rig;
  rig.options.rules.exclude = {"flag"};
  rig.offer({"http://a.test/cart", "http://a.test/page"});
  rig.steer().add_exclude("cart");
  CHECK_THROWS_AS(rig.steer().add_exclude("("), std::invalid_argument);
  CHECK_THROWS_AS(rig.steer().add_exclude(""), std::invalid_argument);
  CHECK_THROWS_AS(rig.steer().remove_exclude("other"), std::invalid_argument);
  rig.steer().remove_exclude("flag");
  rig.restart();
  CHECK(rig.steer().excludes() == Urls{"cart"});
  rig.offer({"http://a.test/flag"});
  CHECK(rig.fetch() == Urls{"http://a.test/flag", "http://a.test/page"});
  CHECK(rig.steer().remove_exclude("cart") == 1);
  CHECK(rig.fetch() == Urls{"http://a.test/cart"});
}

TEST_CASE("a lease that is extended in time does not run out") {
  SteeredRig rig;
  rig.offer({"http://a.test/", "http://b.test/"});
  const auto leases = rig.service().lease(2, 1min).leases;
  const Urls tokens = {leases.at(0).token, leases.at(1).token, "nonsense"};
  rig.clock.advance(50s);
  CHECK(rig.service().extend(std::span(tokens).first(1), 1min) == std::vector{true});
  rig.clock.advance(50s);
  CHECK(rig.service().extend(tokens, 1min) == std::vector{true, false, false});
  CHECK(rig.fetch() == Urls{leases[1].url});
  rig.clock.advance(1min);
  CHECK(rig.fetch() == Urls{leases[0].url});
}

}  // namespace
}  // namespace seine::test
