#include "frontier/url/route.hpp"

#include <random>

#include "frontier/url/canonical.hpp"
#include "frontier/url/parameter_stripper.hpp"
#include "tests/support/catch.hpp"

namespace seine {
namespace {

TEST_CASE("a route is a fragment that names a page") {
  for (const char* none : {"/a", "#", "#top", "#/", "#!", "#!/", "#/#anchor", "#a/b"})
    CHECK(route_of(none).empty());
  CHECK(route_of("x?y#/a/b?c=1#anchor") == "#/a/b?c=1");
  CHECK(route_of("#!page ") == "#!page");
  CHECK(route_of("#/caf\xC3\xA9 \"<\n>") == "#/caf%C3%A9%20%22%3C%0A%3E");
}

TEST_CASE("a route is no part of the path or the query") {
  std::string text = "http://a.test/app?utm=1&x=2#/docs/a?utm=3";
  ParameterStripper({"utm"}).strip(text, 0);
  const UrlView url(text);
  CHECK(url.target() == "/app?x=2");
  CHECK(url.query() == "x=2");
  CHECK(url.route() == "#/docs/a?utm=3");
  CHECK(UrlView("http://a.test/#/b?c").query().empty());
}

TEST_CASE("a route changes no link on its page, and is its own canonical form") {
  std::mt19937 random(20);
  const auto any_text = [&] {
    constexpr std::string_view letters = "a/.?#!% \\\xC3";
    std::string text;
    for (auto length = random() % 7; length > 0; --length) text += letters[random() % letters.size()];
    return text;
  };
  for (int i = 0; i < 5000; ++i) {
    const std::string page =
        canonical_url_with_route("http://a.test/x" + any_text() + "#/" + any_text()).value();
    const UrlView with(page);
    const UrlView without(with.without_route());
    const std::string link = any_text();
    CAPTURE(page, link);
    REQUIRE(canonical_url_with_route(page) == page);
    REQUIRE(canonical_url(link, &with) == canonical_url(link, &without));
  }
}

}  // namespace
}  // namespace seine
