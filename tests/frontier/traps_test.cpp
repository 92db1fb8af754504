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

std::size_t follow(Rig& rig, const Chain& chain, std::size_t most, LinkKind kind = LinkKind::page) {
  rig.options.rules.scope = ScopeKind::domain;
  rig.seed({"http://example.org/"});
  int n = 0;
  return rig.crawl([&](const Lease& lease) { return page({chain(n++, lease.url)}, kind); }, most).urls.size();
}

}  // namespace

TEST_CASE("each kind of trap ends by itself, and is counted under its limit") {
  using S = const std::string&;
  const auto [trap, pages, chain] = GENERATE(table<Trap, std::size_t, Chain>({
      {Trap::repeats, 5, [](int, S) { return "img/"; }},
      {Trap::repeats, 9, [](int n, S) { return n % 2 == 0 ? "a/" : "b/"; }},
      {Trap::repeats, 5, [](int n, S url) { return url + (n == 0 ? "?" : "&") + "sort=up"; }},
      {Trap::growth, 25, [](int n, S) { return letters(n) + '/'; }},
      {Trap::growth, 25, [](int n, S url) { return url + (n == 0 ? "?q=" : "") + 'x'; }},
      {Trap::growth, 25, [](int n, S url) { return "//" + letters(n) + '.' + url.substr(7); }},
      {Trap::calendar, 37, [](int n, S) { return "/events/" + month(2026 * 12 + n); }},
      {Trap::calendar, 434, [](int n, S) { return "/events?m=" + month(2026 * 12 - n); }},
      {Trap::calendar, 502, [](int n, S) { return "/calendar?offset=" + std::to_string(-n); }},
      {Trap::subdomains, 1001, [](int n, S) { return "//" + letters(n) + ".example.org/"; }},
      {Trap::length, 9, [](int, S url) { return url + std::string(1000, 'x'); }},
  }));
  CAPTURE(name_of(trap), chain(1, "http://example.org/"));
  Rig rig;
  CHECK(follow(rig, chain, 2000) == pages);
  CHECK(rig.books().links.traps[trap] == 1);
  CHECK(rig.count(Verdict::trap) == 1);
}

TEST_CASE("endless redirects, nested sitemaps and numbers end at their limits") {
  const auto [kind, trap, pages] =
      GENERATE(table<LinkKind, Trap, std::size_t>({{LinkKind::redirect, Trap::redirects, 21},
                                                   {LinkKind::sitemap, Trap::sitemaps, 7},
                                                   {LinkKind::page, Trap::run, 302}}));
  Rig rig;
  rig.options.rules.traps.run = 300;
  CHECK(follow(
            rig, [](int n, const std::string&) { return "/" + std::to_string(n); }, 2000, kind) == pages);
  CHECK(rig.books().links.traps[trap] == 1);
}

TEST_CASE("an honest chain is not cut short") {
  using S = const std::string&;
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
