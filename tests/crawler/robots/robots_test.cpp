#include "crawler/robots/robots.hpp"

#include <fnmatch.h>

#include <random>

#include "frontier/url/canonical.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/packing.hpp"

using namespace seine;
using namespace std::chrono_literals;

namespace {

std::string rules_of(std::string_view file, std::string_view agent = "seine") {
  return parse_robots(file, agent, {}).rules;
}

bool allows(const std::string& lines, const std::string& path) {
  const std::string url = canonical_url("http://site.test" + path).value_or("");
  return check_robots(rules_of("User-agent: *\n" + lines), UrlView(url).target()).allowed;
}

bool covers(const std::string& pattern, const std::string& path) {
  return !allows("Disallow: " + pattern, path);
}

auto delay_of(std::string_view file) { return parse_robots(file, "seine").crawl_delay; }

}  // namespace

TEST_CASE("the stored form of rules stays as it is") {
  const std::string stored = "-/*.pdf$\n+/a/b\n-/a/b\n-/a\n";
  CHECK(rules_of(
            "User-agent: *\nDisallow: /a\nDisallow: /a/b\nAllow: /a/b\nDisallow: /*.pdf$\nDisallow: /a\n") ==
        stored);
  CHECK(check_robots(stored, "/a/b/c").rule == "Allow: /a/b");
  CHECK(check_robots(stored, "/a/b.pdf").rule == "Disallow: /*.pdf$");
  CHECK(check_robots(stored, "/b").rule.empty());
  CHECK(rules_of("User-agent: *\nAllow: /\nDisallow:\n").empty());
}

TEST_CASE("a user agent names a crawler, unless it is a browser's") {
  const std::string chrome =
      "Mozilla/5.0 (Linux; Android 14; a (b) c) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0 Mobile "
      "Safari/537.36";
  for (const std::string& agent : std::vector<std::string>{
           "mybot", " mybot/1.0 (+https://site.test/)", "mybot (compatible; other/1.0)",
           "Mozilla/5.0 (compatible; mybot/1.0)", "Mozilla/5.0 (Compatible;mybot; +https://site.test/)",
           "Mozilla/5.0 (mybot/1.0; +https://site.test/)", "Mozilla/5.0 mybot/1.0", chrome + " mybot/1.0",
           chrome + " (compatible; mybot/1.0)",
           "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; mybot/1.0) Chrome/126.0",
           "Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1) mybot/1.0"}) {
    CAPTURE(agent);
    CHECK(product_token(agent) == "mybot");
  }
  for (const std::string& agent : std::vector<std::string>{
           "", "(", "1.0", "Mozilla/5.0", "Mozilla/5.0 (compatible", chrome, chrome + " Edg/126.0",
           chrome + " https://site.test/", "Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1)",
           "Mozilla/5.0 (Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko",
           "Opera/9.80 (X11; Linux) Presto/2.12 Version/12.16"}) {
    CAPTURE(agent);
    CHECK(product_token(agent) == "seine");
  }
}

TEST_CASE("the groups for seine bind an agent that has none of its own") {
  const std::string anyone = "User-agent: *\nCrawl-delay: 1\nDisallow: /all\n";
  const std::string both = anyone + "User-agent: seine\nCrawl-delay: 2\nDisallow: /seine\n";
  CHECK(parse_robots(anyone, "mybot").rules == "-/all\n");
  CHECK(parse_robots(both, "mybot").rules == "-/seine\n");
  CHECK(parse_robots(both, "mybot").crawl_delay == 2s);
  const RobotsFile own = parse_robots(both + "User-agent: mybot\nDisallow: /own\n", "mybot");
  CHECK(own.rules == "-/own\n");
  CHECK_FALSE(own.crawl_delay);
}

TEST_CASE("the agent's own groups merge, and shut out those for anyone") {
  const std::string file =
      "Disallow: /early\n"
      "User-agent: *\nDisallow: /all\n"
      "User-agent: first\n\nUser-agent: SEINE/3.1\nSitemap: /map\nUser-agent: last\nDisallow: /1\n"
      "User-agent: seine-news\nDisallow: /news\n"
      "User-agent: seine\nUnknown: x\n\nDisallow: /2\n"
      "User-agent: idle\nDisallow:\n"
      "User-agent: *\nDisallow: /too\n";
  CHECK(rules_of(file) == "-/1\n-/2\n");
  CHECK(rules_of(file, "Seine/0.1 (+https://site.test)") == "-/1\n-/2\n");
  CHECK(rules_of(file, "first") == "-/1\n");
  CHECK(rules_of(file, "idle").empty());
  for (const char* stranger : {"sein", "seine2", ""}) CHECK(rules_of(file, stranger) == "-/all\n-/too\n");
  CHECK(rules_of("User-agent: *\nDisallow: /\nUser-agent: seine").empty());
  CHECK(rules_of("User-agent: *bot\nDisallow: /").empty());
}

TEST_CASE("a file means the same however it was saved or typed") {
  const std::string file = GENERATE(
      as<std::string>(), "\xEF\xBB\xBFUser-agent: *\r\nDisallow: /x\r\n", "user-agent:*\rDISALLOW:/x",
      "\xEF\xBBUser-agent: *\nDisallow: /x", " \tUser-agent : * # all\n\n# none\n  Disallow\t:\t/x  #/y",
      "useragent: *\ndissalow: /x", "User-agent *\nDisallow /x",
      "User-agent: *\nUser-agent strings are logged\nDisallow: /x\nDisallowed: /y\nDisallow: y",
      std::string("User-agent: *\n\0\xFF\nDisallow: /x", 29), test::utf16(u"User-agent: *\r\nDisallow: /x"),
      test::utf16(u"User-agent: *\nDisallow: /x", true));
  CAPTURE(file);
  CHECK(rules_of(file) == "-/x\n");
}

TEST_CASE("the longest pattern wins, and Allow wins a tie") {
  CHECK(allows("Disallow: /shop\nAllow: /shop/open", "/shop/open/1"));
  CHECK_FALSE(allows("Allow: /shop\nDisallow: /shop/closed", "/shop/closed"));
  CHECK(allows("Disallow: /a*\nAllow: /*b", "/ab"));
  CHECK(allows("Disallow: /%61%62\nAllow: /abc", "/abc"));
  CHECK(allows("Disallow: /", "/robots.txt"));
  CHECK_FALSE(allows("Disallow: /", "/robots.txt.old"));
}

TEST_CASE("a pattern and a URL match whichever of them is escaped") {
  CHECK(covers("/café", "/caf%c3%a9"));
  CHECK(covers("/caf%c3%a9", "/café"));
  CHECK(covers("/%7Eann", "/~ann"));
  CHECK(covers("/a b|[c]", "/a b|[c]"));
  CHECK(covers("/100%", "/100%"));
  CHECK(covers("/*?q='", "/s?q='"));
  CHECK(covers("/go?to=https://x", "/go?to=https%3A%2F%2Fx"));
  CHECK(covers("/go?to=https%3A%2F%2Fx", "/go?to=https://x"));
  CHECK(covers("/*%2F", "/go?to=%2F"));
  CHECK_FALSE(covers("/a/b", "/a%2Fb"));
  CHECK_FALSE(covers("/a%2Fb", "/a/b"));
  CHECK_FALSE(covers("/*?a&b", "/?a%26b"));
  CHECK_FALSE(covers("/Case", "/case"));
}

TEST_CASE("an escaped star or dollar is literal") {
  CHECK(covers("/a%2Ab", "/a*b"));
  CHECK_FALSE(covers("/a%2Ab", "/axb"));
  CHECK(covers("/price%24", "/price$5"));
  CHECK(covers("/a$b", "/a$b"));
  CHECK_FALSE(covers("/a$", "/a$"));
}

TEST_CASE("wildcards agree with fnmatch") {
  std::mt19937 random(9309);
  const auto word = [&](std::string_view letters) {
    std::string text = "/";
    for (auto length = random() % 8; length > 0; --length) text += letters[random() % letters.size()];
    return text;
  };
  for (int i = 0; i < 20'000; ++i) {
    const std::string pattern = word("aab/**");
    const std::string path = word("aab/");
    const bool anchored = random() % 2 == 0;
    CAPTURE(pattern, anchored, path);
    REQUIRE(covers(pattern + (anchored ? "$" : ""), path) ==
            (fnmatch((pattern + (anchored ? "" : "*")).c_str(), path.c_str(), 0) == 0));
  }
}

TEST_CASE("hostile patterns cost bounded work") {
  const std::string path = "/" + std::string(8000, 'a');
  CHECK_FALSE(covers("/" + test::repeated("*a", 3000) + "*b", path));

  std::string many;
  for (int i = 0; i < 20'000; ++i) many += "Disallow: /*b" + std::to_string(i) + "\n";
  CHECK(allows(many, path.substr(0, 200)));
  const RobotsVerdict verdict = check_robots(rules_of("User-agent: *\n" + many), path);
  CHECK_FALSE(verdict.allowed);
  CHECK_THAT(verdict.rule, ContainsSubstring("too many wildcard rules"));
}

TEST_CASE("the line that the size limit cuts is dropped") {
  std::string file = "User-agent: *\n#";
  const std::string end = "\nDisallow: /kept\nDisallow: /";
  file.resize(max_robots_bytes - end.size(), '.');
  CHECK(max_robots_bytes >= 500 * 1024);
  CHECK(rules_of(file + end) == "-/kept\n");
  CHECK(rules_of(file + end + "cut\nDisallow: /late\n") == "-/kept\n");
}

TEST_CASE("Crawl-delay") {
  CHECK(delay_of("User-agent: *\nCrawl-delay: 0.25") == 250ms);
  CHECK(delay_of("User-agent: *\nCrawl-delay: 1,5 seconds") == 1500ms);
  CHECK(delay_of("User-agent: *\nCrawl-delay: 7\nCrawl-delay: 2\nCrawl-delay: x") == 7s);
  CHECK(delay_of("User-agent: *\nCrawl-delay: 1e30") == max_robots_delay);
  for (const std::string bad : {"", "-1", "nan", "inf", "soon"})
    CHECK_FALSE(delay_of("User-agent: *\nCrawl-delay: " + bad));
  CHECK_FALSE(delay_of("User-agent: *\nCrawl-delay: 9\nDisallow:\nUser-agent: seine\nDisallow: /a"));

  const std::string shared =
      "User-agent: seine\nCrawl-delay: 1\nUser-agent: other\nCrawl-delay: 60\nDisallow: /a";
  CHECK(delay_of(shared) == 1s);
  CHECK(rules_of(shared) == "-/a\n");
}

TEST_CASE("sitemaps belong to no group") {
  CHECK(parse_robots("Sitemap: https://a.test/Map\nUser-agent: other\nsitemap:/b\nSitemap:\nSITEMAP: /b",
                     "seine")
            .sitemaps == std::vector<std::string>{"https://a.test/Map", "/b"});
}
