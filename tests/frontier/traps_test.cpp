#include <seine/hash.hpp>

#include "tests/frontier/rig.hpp"

using namespace seine;
using namespace seine::test;

namespace {

// The link on the nth page of a chain.
using Chain = std::function<std::string(int n, const std::string& url)>;

std::string month(int months) {
  return std::to_string(months / 12) + (months % 12 < 9 ? "-0" : "-") + std::to_string(months % 12 + 1);
}

std::string letters(int n) { return (n >= 26 ? letters(n / 26) : "") + static_cast<char>('a' + n % 26); }

enum class Pages { unseen, alike, distinct };

std::size_t follow(Rig& rig, const Chain& chain, std::size_t most, Pages pages = Pages::unseen,
                   LinkKind kind = LinkKind::page) {
  rig.options.rules.scope = ScopeKind::domain;
  rig.seed({"http://example.org/"});
  int n = 0;
  const Web web = [&](const Lease& lease) {
    Answer answer = page({chain(n++, lease.url)}, kind);
    const std::uint64_t phrase = hash_key(pages == Pages::alike ? "the same" : lease.url, 0).low;
    if (pages != Pages::unseen)
      answer.links.content = [=](std::size_t) { return Content{.phrases = {phrase}}; };
    return answer;
  };
  return rig.crawl(web, most).urls.size();
}

using S = const std::string&;

// With the most pages that each may have, where they say nothing new, and where the client does not show
// them.
const std::vector<std::tuple<std::size_t, std::size_t, Chain>> endless = {
    {15, 15, [](int, S) { return "img/"; }},
    {25, 25, [](int n, S) { return n % 2 == 0 ? "a/" : "b/"; }},
    {15, 15, [](int n, S url) { return url + (n == 0 ? "?" : "&") + "sort=up"; }},
    {15, 15, [](int n, S url) { return url + (n == 0 ? "?q=" : "") + 'x'; }},
    {15, 15, [](int, S url) { return url + 'x'; }},
    {15, 15, [](int n, S) { return "/a" + std::string(n, '_') + ".html"; }},
    {20, 20, [](int, S url) { return "//www." + url.substr(7); }},
    {110, 1010, [](int n, S) { return "/events/" + month(2026 * 12 + n); }},
    {110, 1010, [](int n, S) { return "/events?m=" + month(2026 * 12 - n); }},
};

}  // namespace

TEST_CASE("a chain that brings nothing new is set aside") {
  const auto [if_alike, if_unseen, chain] = GENERATE(from_range(endless));
  const Pages pages = GENERATE(Pages::alike, Pages::unseen);
  CAPTURE(chain(1, "http://example.org/"), pages);
  Rig rig;
  const std::size_t count = follow(rig, chain, 2000, pages);
  CHECK(count > 10);
  CHECK(count <= (pages == Pages::alike ? if_alike : if_unseen));
  CHECK(rig.stats().links.traps[Trap::fruitless] == 1);
  CHECK(rig->reader().progress().set_aside.size() == 1);
}

TEST_CASE("the same chain is followed while its pages are new, or with no limit") {
  const Chain chain = std::get<Chain>(GENERATE(from_range(endless)));
  const bool limited = GENERATE(true, false);
  Rig rig;
  if (!limited) rig.options.rules.traps.fruitless = 0;
  CHECK(follow(rig, chain, 50, limited ? Pages::distinct : Pages::alike) == 50);
}

TEST_CASE("redirects, sitemaps, subdomains and lengths end at their limits") {
  const Chain numbers = [](int n, S) { return "/" + std::to_string(n); };
  const auto [kind, trap, pages, chain] = GENERATE_COPY(table<LinkKind, Trap, std::size_t, Chain>({
      {LinkKind::redirect, Trap::redirects, 21, numbers},
      {LinkKind::sitemap, Trap::sitemaps, 7, numbers},
      {LinkKind::page, Trap::subdomains, 1001, [](int n, S) { return "//" + letters(n) + ".example.org/"; }},
      {LinkKind::page, Trap::length, 9, [](int, S url) { return url + std::string(1000, 'x'); }},
  }));
  Rig rig;
  CHECK(follow(rig, chain, 2000, Pages::distinct, kind) == pages);
  CHECK(rig.stats().links.traps[trap] == 1);
  CHECK(rig.count(Verdict::trap) == 1);
}

TEST_CASE("a redirect's target comes next") {
  Rig rig;
  rig.seed({"http://a.test/1", "http://a.test/2"});
  CHECK(rig.crawl(web_of({{"http://a.test/1", redirect("http://a.test/1/")}})).urls ==
        Urls{"http://a.test/1", "http://a.test/1/", "http://a.test/2"});
}

TEST_CASE("an honest chain is not cut short where the client does not show its pages") {
  const auto [pages, chain] = GENERATE(table<std::size_t, Chain>({
      {3000, [](int n, S) { return "/list?page=" + std::to_string(n); }},
      {3000, [](int n, S) { return "/comic/" + std::to_string(n) + '/'; }},
      {1000, [](int n, S) { return "/book/" + letters(n) + ".html"; }},
      {400, [](int n, S) { return "/blog/" + month(2026 * 12 - n) + '/'; }},
      {400, [](int n, S) { return "/gazette/" + month(1850 * 12 + n) + '/'; }},
      {20, [](int n, S) { return "/tiles/1/1/1/1/1/1/" + std::to_string(n); }},
  }));
  CAPTURE(chain(1, ""));
  Rig rig;
  CHECK(follow(rig, chain, pages) == pages);
}

TEST_CASE("ids that several links share are not taken for a session where a page has many") {
  const auto id = [](int n) { return "?id=" + letters(n) + "0123456789abcdef"; };
  Rig rig;
  rig.options.rules.traps.fruitless = 10;
  rig.seed({"http://a.test/view" + id(1)});
  int items = 1;
  const Web web = [&](const Lease& lease) {
    Urls links;
    for (int i = 0; i < 2 && lease.url.find("view") != std::string::npos; ++i, ++items)
      links.insert(links.end(), {"/view" + id(items + 1), "/buy" + id(items + 1)});
    Answer answer = page(links);
    answer.links.content = [](std::size_t) { return Content(); };
    return answer;
  };
  CHECK(rig.crawl(web, 8).urls.size() == 8);
  CHECK(rig.count(Verdict::trap) == 0);
}
