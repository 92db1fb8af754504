// What a page in a browser asks for, against a clock.
#include "tests/frontier/rig.hpp"

namespace seine::test {
namespace {

// One page is fetched, and another is queued.
struct RenderingRig : Rig {
  RenderingRig() {
    options.politeness.delay = 5s;
    seed({"http://a.test/1", "http://a.test/2"});
    complete(next().value(), {{.status = 200, .address = "192.0.2.1"}});
  }
  ResourceTurn ask(std::string_view url = "http://a.test/app.js") {
    return (*this)->lease_resource(UrlView(url));
  }
};

TEST_CASE("a page's requests take their host's slot, skip its delay, and put off its next page") {
  RenderingRig rig;
  const Lease first = rig.ask().lease.value();
  CHECK(first.kind == LeaseKind::resource);
  CHECK(first.address == "192.0.2.1");
  CHECK_FALSE(rig.ask().lease);
  rig.clock.time += 60s;
  CHECK(rig->lease(1).leases.empty());

  rig.complete(first, {{.status = 200, .bytes = 7}});
  rig.complete(rig.ask().lease.value(), page());
  const Time last = rig.clock.time;
  CHECK(rig.next().value().url == "http://a.test/2");
  CHECK(rig.clock.time - last == 5s);
  CHECK(rig.stats().rendering.requests == 2);
  CHECK(rig.stats().bytes == 7);
  CHECK(rig.stats().urls.fetched == 1);
}

TEST_CASE("a page's requests wait for a short Retry-After, and are refused during a long one") {
  RenderingRig rig;
  rig.complete(rig.ask().lease.value(), {{.status = 503, .retry_after = 8s}});
  CHECK(rig.ask().ask_again == rig.clock.time + 8s);
  rig.clock.time += 8s;
  rig.complete(rig.ask().lease.value(), {{.status = 503, .retry_after = 60s}});
  CHECK(rig.ask().refusal == Fault::overloaded);
}

TEST_CASE("a page's requests that get no answer cost its host nothing") {
  RenderingRig rig;
  for (const Fault fault :
       {Fault::private_address, Fault::connect, Fault::timeout, Fault::timeout, Fault::timeout})
    rig.complete(rig.ask().lease.value(), failure(fault));
  CHECK(rig.crawl().urls == Urls{"http://a.test/2"});
  CHECK(rig.stats().urls.fetched == 2);
}

TEST_CASE("another host's robots.txt comes before a page's request, and its Crawl-delay holds") {
  Rig rig;
  rig.options.politeness.robots = true;
  rig.options.rules.exclude = {"advert"};
  const auto ask = [&] { return rig->lease_resource(UrlView("https://cdn.test/app.js")); };
  CHECK(rig->lease_resource(UrlView("https://cdn.test/advert.js")).refusal == Fault::excluded);
  const Lease robots = ask().lease.value();
  CHECK(robots.url == "https://cdn.test/robots.txt");
  CHECK_FALSE(ask().lease);
  rig.complete(robots, {{.status = 200, .robots_rules = "-/private\n", .crawl_delay = 3s}});
  CHECK(ask().ask_again == rig.clock.time + 3s);
  rig.clock.time += 3s;
  const Lease script = ask().lease.value();
  CHECK(script.robots_rules == "-/private\n");
  rig.complete(script, page());
  CHECK(rig->lease(1).finished);
}

}  // namespace
}  // namespace seine::test
