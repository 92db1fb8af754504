#include "frontier/admission/blocklist/blocklist.hpp"
#include "tests/frontier/rig.hpp"

using namespace seine;
using namespace seine::test;
using Finding = Explanation::Finding;

TEST_CASE("each scope takes what it says") {
  const std::string seed = "http://www.example.co.uk/docs/start.html";
  const std::vector<std::pair<std::string, ScopeKind>> narrowest_scope = {
      {"https://example.co.uk/docs/a", ScopeKind::prefix},
      {"http://www.example.co.uk:80/docs", ScopeKind::prefix},
      {"http://www.example.co.uk/docs-old/", ScopeKind::host},
      {"http://www.example.co.uk:81/docs/", ScopeKind::domain},
      {"http://blog.example.co.uk/docs/", ScopeKind::domain},
      {"http://other.co.uk/docs/", ScopeKind::any},
      {"http://www.example.co.uk.other.test/docs/", ScopeKind::any}};
  Rig rig;
  const ScopeKind scope = rig.options.rules.scope =
      GENERATE(ScopeKind::prefix, ScopeKind::host, ScopeKind::domain, ScopeKind::any);
  Urls links;
  std::size_t covered = 0;
  for (const auto& [link, narrowest] : narrowest_scope) {
    links.push_back(link);
    covered += narrowest == ScopeKind::prefix || (scope != ScopeKind::prefix && narrowest <= scope) ? 1 : 0;
  }
  rig.seed({seed});
  rig.restart();
  CHECK(rig.crawl(web_of({{seed, page(links)}})).urls.size() == 1 + covered);
  CHECK(rig.count(Verdict::out_of_scope) == links.size() - covered);
}

TEST_CASE("a host is crawled breadth first, and a redirect costs no depth") {
  Rig rig;
  rig.options.rules.max_depth = 2;
  rig.seed({"http://a.test/"});
  const Web web = web_of({{"http://a.test/", page({"a", "old"})},
                          {"http://a.test/a", page({"a/a"})},
                          {"http://a.test/a/a", page({"deep"})},
                          {"http://a.test/old", redirect("http://a.test/new")}});
  CHECK(rig.crawl(web).urls == Urls{"http://a.test/", "http://a.test/a", "http://a.test/old",
                                    "http://a.test/new", "http://a.test/a/a"});

  // What a rule has refused is not marked seen.
  CHECK(rig.seed({"http://a.test/a/deep"}).front() == Verdict::accepted);
}

TEST_CASE("a higher limit takes up the links that a lower one cut off") {
  const Web web = web_of({{"http://a.test/", page({"/1", "/2"})},
                          {"http://a.test/2", redirect("/3")},
                          {"http://a.test/3", redirect("/4")},
                          {"http://a.test/4", redirect("/5")},
                          {"http://a.test/5", redirect("/6")},
                          {"http://a.test/1", page({"/deep", "/deep", "/2"})},
                          {"http://a.test/deep", page({"/deeper"})}});
  Rig rig;
  rig.options.rules.max_depth = 1;
  rig.options.rules.traps.redirects = 1;
  rig.seed({"http://a.test/"});
  CHECK(rig.crawl(web).urls.size() == 4);
  CHECK(rig.count(Verdict::too_deep) == 2);

  rig.restart();
  rig.options.rules.max_depth = 2;
  CHECK(rig.crawl(web).urls == Urls{"http://a.test/deep"});
  CHECK(rig.count(Verdict::too_deep) == 1);
  CHECK(rig.count(Verdict::seen) == 2);
  CHECK(rig->reader().explain("http://a.test/deep").path == Urls{"http://a.test/", "http://a.test/1"});

  rig.restart();
  rig.options.rules.traps.redirects = 2;
  CHECK(rig.crawl(web).urls == Urls{"http://a.test/4"});
  CHECK(rig.count(Verdict::trap) == 1);
  CHECK(rig.stats().links.verdicts.total() == 10);
}

TEST_CASE("a client's run names the rules that it cannot apply to earlier links") {
  Rig rig;
  rig.options.rules.exclude = {"private"};
  rig.seed({"http://a.test/private"});
  rig.restart();
  rig.restart();
  CHECK(rig.notices.empty());
  rig.options.rules.exclude.clear();
  rig.restart();
  CHECK(rig.notices.at(0).kind == Notice::rules_widened);
  CHECK(rig.notices.at(0).rules == std::vector{Notice::Rule::exclude});
}

TEST_CASE("queued URLs that a later run excludes are dropped, and come back when it no longer does") {
  Rig rig;
  rig.options.politeness.robots = true;
  rig.seed({"http://a.test/cart", "http://a.test/page", "http://ads.test/"});
  rig.restart();
  write_file(rig.folder / "list", "ads.test\n");
  const auto blocklist = std::make_shared<Blocklist>(std::vector{rig.folder / "list"}, rig.folder / "index");
  rig.options.rules.exclude = {"cart"};
  rig.options.rules.blocklist = blocklist;
  CHECK(rig.crawl().urls == Urls{"http://a.test/robots.txt", "http://a.test/page"});
  CHECK(rig.stats().urls.dropped_as_excluded == 2);
  CHECK(rig.stats().urls.queued == 0);

  rig.restart();
  rig.options.rules.blocklist = nullptr;
  CHECK(rig.crawl().urls == Urls{"http://ads.test/robots.txt", "http://ads.test/"});
  CHECK(rig.stats().urls.dropped() == 1);
  CHECK(rig.stats().urls.fetched == 2);
}

TEST_CASE("robots.txt is not followed into the blocklist") {
  Rig rig;
  write_file(rig.folder / "list", "ads.test\n");
  const auto blocklist = std::make_shared<Blocklist>(std::vector{rig.folder / "list"}, rig.folder / "index");
  rig.options.rules.blocklist = blocklist;
  rig.options.politeness.robots = true;
  rig.options.politeness.retries = 0;
  rig.seed({"http://a.test/"});
  Answer away;
  away.outcome = {.status = 302, .location = "http://ads.test/robots.txt"};
  CHECK(rig.crawl(web_of({{"http://a.test/robots.txt", away}})).urls == Urls{"http://a.test/robots.txt"});
  CHECK(rig.stats().faults[Fault::robots_unavailable] == 1);
}

TEST_CASE("a crawl cannot change to a prefix scope") {
  Rig rig;
  rig.seed({"http://a.test/docs/"});
  rig.restart();
  rig.options.rules.scope = ScopeKind::prefix;
  CHECK_THROWS_AS(rig.stats(), PrefixScopeUnavailable);
}

TEST_CASE("every skip is counted, logged and explained by its rule") {
  Rig rig;
  write_file(rig.folder / "list", "http://a.test/ads\n");
  const auto blocklist = std::make_shared<Blocklist>(std::vector{rig.folder / "list"}, rig.folder / "index");
  rig.options.rules = {
      {.include = {"test/[a-z]"}, .exclude = {"zip$", "pdf$"}, .strip_parameters = {"sid"}, .max_depth = 1},
      blocklist};
  rig.options.skip_log = GENERATE(SkipLog::without_repeats, SkipLog::all);
  Answer closed = page({"hidden"});
  closed.links.nofollow = true;
  rig.seed({"http://a.test/", "http://a.test/closed"});
  rig.crawl(web_of({{"http://a.test/", page({"one", "one?sid=7", "//b.test/", "x.pdf", "9", "ads",
                                             std::string(9000, 'x'), "mailto:\xFF"})},
                    {"http://a.test/closed", closed},
                    {"http://a.test/one", page({"two"})}}));
  commit(rig->state());

  std::multiset<std::string> logged;
  for (const SkippedLink& skip : rig.journal.skips)
    logged.insert(std::string(name_of(skip.reason)) + ' ' + skip.url + " < " + skip.via);
  CHECK(logged.erase("seen http://a.test/one < http://a.test/") ==
        (rig.options.skip_log == SkipLog::all ? 1 : 0));
  CHECK(logged ==
        std::multiset<std::string>{
            "out_of_scope http://b.test/ < http://a.test/", "excluded http://a.test/x.pdf < http://a.test/",
            "excluded http://a.test/9 < http://a.test/", "blocklisted http://a.test/ads < http://a.test/",
            "trap " + std::string(200, 'x') + "... < http://a.test/", "invalid mailto:%FF < http://a.test/",
            "nofollow http://a.test/hidden < http://a.test/closed",
            "too_deep http://a.test/two < http://a.test/one"});
  CHECK(rig.stats().links.verdicts.values == std::array<std::uint64_t, 9>{3, 1, 1, 1, 2, 1, 1, 1, 1});
  CHECK(rig->reader().progress().skip_examples.size() == 8);

  const bool live = GENERATE(true, false);
  const auto explained = [&](const char* url) {
    return live ? rig->reader().explain(url) : explain(url, *rig.store, *read_manifest(*rig.store));
  };
  const auto rule = [&](const char* url) {
    const Explanation found = explained(url);
    REQUIRE(found.finding == Finding::kept_out);
    return std::string(name_of(found.refusal.reason)) + ' ' + found.refusal.rule;
  };
  CHECK(rule("http://b.test/") == "out_of_scope host");
  CHECK(rule("http://a.test/x.pdf") == "excluded pdf$");
  CHECK(explained("http://a.test/9").refusal.unmatched_includes == Urls{"test/[a-z]"});
  CHECK(rule("http://a.test/ads") == "blocklisted http://a.test/ads");
  CHECK(rule(("http://a.test/" + std::string(9000, 'x')).c_str()) == "trap ");
  CHECK(rule("http://a.test/hidden") == "nofollow ");
  CHECK(rule("http://a.test/two") == "too_deep 1");
  CHECK(rule("ftp://a.test/") == "invalid ");
  CHECK(explained("http://a.test/two").path == Urls{"http://a.test/", "http://a.test/one"});
  CHECK(explained("HTTP://A.test/one?sid=8#top").record.status == 200);
  CHECK(explained("http://a.test/unlinked").finding == Finding::never_linked);
}

TEST_CASE("only the user vouches for a name with a private address") {
  Rig rig;
  rig.options.rules.scope = ScopeKind::any;
  rig.seed({"http://typed.test/"});
  rig.seed({"http://listed.test/", "http://127.0.0.9/", "http://localhost/"}, SeedSource::list);
  std::set<std::string> trusted;
  rig.crawl([&](const Lease& lease) {
    if (lease.trusted) trusted.insert(lease.url);
    return page({"http://127.0.0.10/", "http://typed.test:81/"});
  });
  CHECK(trusted == std::set<std::string>{"http://typed.test/", "http://127.0.0.9/", "http://localhost/"});
}

TEST_CASE("a revisit asks with the stored validators, and a 304 keeps the record") {
  Rig rig;
  rig.seed({"http://a.test/"});
  rig.crawl(web_of({{"http://a.test/", {{.status = 200, .bytes = 5, .validators = {"\"v1\""}}}}}));
  commit(rig->state());
  CHECK(requeue_if(
            rig->state(), [](const UrlRecord&) { return true; }, Revisit::if_changed) == 1);
  const Lease lease = *rig.next();
  CHECK(lease.validators.etag == "\"v1\"");
  rig.complete(lease, status(304));
  const UrlRecord record = rig->reader().explain("http://a.test/").record;
  CHECK(record.status == 200);
  CHECK(record.bytes == 5);
  CHECK(record.time == rig.clock.time);
}

TEST_CASE("links that a page writes alike are one URL only if they are") {
  Rig rig;
  rig.seed({"http://a.test/"});
  Answer answer = page({"x#1", "x#2", "x", "x #3", "x ", "#top", ""});
  answer.links.add("x", LinkKind::asset);
  CHECK(rig.crawl(web_of({{"http://a.test/", answer}})).urls ==
        Urls{"http://a.test/", "http://a.test/x", "http://a.test/x%20"});
  CHECK(rig.count(Verdict::seen) == 6);
}
