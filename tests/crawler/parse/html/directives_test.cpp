// Style sheets, robots directives, refreshes, and replies without a type.
#include "crawler/parse/html/header_directives.hpp"
#include "tests/crawler/parse/html/listed.hpp"
#include "tests/support/catch.hpp"

using namespace seine;
using namespace seine::testing;
using namespace std::string_view_literals;

TEST_CASE("a style sheet's URLs are found by its tokens") {
  const std::pair<const char*, const char*> cases[] = {
      {"p{a:url(a),URL( 'b' ),url(\n\"c d\"),url( e ),src('f')}", "a b c%20d e f"},
      {"@import/**/'a' screen;@IMPORT url(b);@import\"c\";p{content:'no'}", "a b c"},
      {"/* url(no) */p{content:'url(no)\\'url(no)';a:my-url(no) #url(no) url (no) url(a/*b*/)}", "a/*b*/"},
      {"p{a:u\\72l(\\61 b\\)),url('c\\\r\nd\\0000e9 ')}", "ab) cd%C3%A9"},
      {"p{a:url(no no) url(n'o) url(n(o\\)) url('no\n url(a)}", "a"},
      {"p{a:image-set('a' 1x type('no'),url(b) 2x,'c') f('no') -webkit-image-set('d')}", "a b c d"},
      {"@namespace s url(no);p{a:url() url(#no) url(data:,no) url(a", "a"},
      {"@charset \"cp1251\";p{a:url(\xE9?\xE9)}", "%D0%B9?%D0%B9"},
      {"\xEF\xBB\xBF@import 'é';", "%C3%A9"},
  };
  for (const auto& [sheet, urls] : cases) {
    LinkList links;
    find_css_links(sheet, {page_url, "text/css"}, links);
    INFO(sheet);
    CHECK(listed(links) == urls);
  }
}

TEST_CASE("X-Robots-Tag forbids links to all crawlers, or to one by name") {
  for (const char* value :
       {"nofollow", "NONE", "noindex,nofollow", "noindex nofollow", "Seine: noindex, nofollow",
        "other: noindex, seine : none", "other: noindex\nnofollow", "max-snippet: 5, nofollow",
        "unavailable_after: Friday, 25-Jun-10 15:00:00 PST, nofollow"}) {
    INFO(value);
    CHECK(robots_header_forbids_links(value, "seine"));
  }
  for (const char* value : {"", "all", "noindex", "nofollowing", "other: noindex, nofollow", "seinebot: none",
                            "max-image-preview:none", "seine: max-image-preview: none", ":"}) {
    INFO(value);
    CHECK_FALSE(robots_header_forbids_links(value, "seine"));
  }
}

TEST_CASE("a page says nofollow in a meta element, and its links are still listed") {
  const LinkList links =
      scan("<a href=a><meta content='index, NoFollow' name=ROBOTS><meta name=robots content=all>");
  CHECK(links.nofollow);
  CHECK(listed(links) == "a");
  CHECK(scan("<meta name=seine content=none>").nofollow);
  CHECK_FALSE(scan("<meta name=other content=nofollow><meta content=none>").nofollow);
  CHECK_FALSE(scan("<template><meta name=robots content=none></template>").nofollow);
}

TEST_CASE("a refresh names its target in many ways") {
  for (const char* value : {"0;url=/a", " 5 , URL = '/a' x", "1.5 /a", ".5;\"/a", "0; /a"}) {
    INFO(value);
    CHECK(refresh_target(value) == "/a");
  }
  CHECK(refresh_target("0; urls/a;b") == "urls/a;b");
  for (const char* value : {"", "30", "30;", "0;url=", "0;url=''", "url=/a", "-1;url=/a", "5s;url=/a"}) {
    INFO(value);
    CHECK_FALSE(refresh_target(value));
  }
}

TEST_CASE("a page's first refresh is a redirect") {
  const LinkList links =
      scan("<meta http-equiv=REFRESH content='0;url=a?b&amp;c'><meta http-equiv=refresh content=0;no>");
  REQUIRE(listed(links) == "a?b&c");
  CHECK(links[0].kind == LinkKind::redirect);
}

TEST_CASE("a reply without a type is HTML if it starts like HTML") {
  for (const std::string_view start :
       {"\n <!DOCTYPE HTML>"sv, "<!--x"sv, "<P>"sv, "<my-app a>"sv, "\xEF\xBB\xBF<br/>"sv,
        "\xFF\xFE<\0p\0>\0"sv, "<?xml version='1.0'?><html>"sv}) {
    INFO(start);
    CHECK(looks_like_html(start));
  }
  for (const char* start :
       {"", "<", "text <p>", "%PDF-", "<3", "<https://site.test/>", "<?xml version='1.0'?><rss>"}) {
    INFO(start);
    CHECK_FALSE(looks_like_html(start));
  }
}
