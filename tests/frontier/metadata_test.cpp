#include <random>

#include "tests/frontier/rig.hpp"

namespace seine::test {
namespace {

void offer(Rig& rig, const std::string& url, int priority, const std::string& text = "") {
  const std::string_view seed = url;
  const UrlMetadata metadata{static_cast<std::int8_t>(priority), text};
  rig->offer({&seed, 1}, SeedSource::list, {&metadata, 1});
}

TEST_CASE("a host's URLs leave by priority, and in their order within one, across restarts") {
  Rig rig;
  std::mt19937 random(7);
  std::vector<std::pair<int, std::string>> offered;
  for (const std::string& url : numbered("http://a.test/", 3000)) {
    offered.emplace_back(std::array{-100, -1, 0, 1, 100}[random() % 5], url);
    offer(rig, url, offered.back().first);
    if (random() % 1000 == 0) rig.commit_and_crash();
  }
  std::ranges::stable_sort(offered, std::greater(), &std::pair<int, std::string>::first);
  Urls expected;
  for (const auto& [priority, url] : offered) expected.push_back(url);

  Urls urls = rig.crawl(web_of({}), 1000).urls;
  rig.restart();
  for (const std::string& url : rig.crawl().urls) urls.push_back(url);
  CHECK(urls == expected);
}

TEST_CASE("a link's priority counts before its depth, and only its own label goes with it") {
  Rig rig;
  rig.options.rules.max_depth = GENERATE(std::optional<std::uint32_t>(), std::optional<std::uint32_t>(5));
  rig.seed({"http://a.test/", "http://a.test/seed"});
  Answer front = page({"/plain", "http://elsewhere.test/"});
  front.links.add("/last", LinkKind::page, {-1, "l"});
  front.links.add("/first", LinkKind::page, {1, "f"});
  front.links.add("/plain2", LinkKind::page);
  Urls met;
  rig.crawl([&](const Lease& lease) {
    met.push_back(lease.url.substr(13) + ' ' + lease.metadata.text);
    return met.size() == 1 ? front : page();
  });
  CHECK(met == Urls{"/ ", "/first f", "/seed ", "/plain ", "/plain2 ", "/last l"});
}

TEST_CASE("a label stays with its URL through a retry, a crash and being forgotten") {
  Rig rig;
  const std::string metadata("a\0\xFF", 3);
  offer(rig, "http://a.test/", -7, metadata);
  offer(rig, "http://a.test/", 9, "a repeat changes nothing");
  const auto next = [&] {
    Lease lease = rig.next().value();
    CHECK(lease.metadata.priority == -7);
    CHECK(lease.metadata.text == metadata);
    CHECK(rig->find_lease(lease.id).value().url == lease.url);
    return lease;
  };
  rig.complete(next(), status(500));
  next();
  rig.commit_and_crash();
  const Lease last = next();
  rig.complete(last, page());
  CHECK_FALSE(rig->find_lease(last.id));
  rig->forget("http://a.test/");
  next();
}

TEST_CASE("a folder of version 3 takes the present version, so that an earlier release refuses it") {
  const TempFolder folder;
  std::filesystem::copy(SEINE_FIXTURES "/crawl_v3_killed/state", folder / "state",
                        std::filesystem::copy_options::recursive);
  Rig rig(open_rocks_store(folder / "state"));
  CHECK(read_manifest(*rig.store).value().version == 3);
  CHECK(rig.stats().urls.queued == 3);
  CHECK(read_manifest(*rig.store).value().version == crawl_format_version);
}

TEST_CASE("outside clients need no address, may die with a lease, and never pause the others") {
  Rig rig;
  rig.options.politeness = {
      .delay = 0s, .per_host = 4, .retries = 0, .robots = false, .outside_clients = true};
  for (const char* host : {"http://a.test/", "http://b.test/"}) rig.seed(numbered(host, 6));
  const Leases first = rig->lease(100);
  REQUIRE(first.leases.size() == 2);
  for (const Lease& lease : first.leases) rig.complete(lease, page());

  for (int round = 0; round < 10; ++round) {
    CHECK(rig->lease(100, 1s).leases.size() == 8);
    rig.clock.time += 1s;
  }
  rig->lease(0);
  CHECK(rig.stats().urls.failed == 0);

  CHECK(rig.crawl([](const Lease&) { return failure(Fault::no_route); }, 100).urls.size() < 100);
  CHECK(rig.stats().urls.failed == 10);
}

}  // namespace
}  // namespace seine::test
