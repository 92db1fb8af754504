#include "crawler/fetch/cookie_jars.hpp"
#include "storage/rocks_store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

using namespace seine;

namespace {

constexpr std::time_t noon = 1'709'208'000;  // Thu, 29 Feb 2024 12:00:00 GMT

CookieOrigin at(std::string_view url) { return CookieOrigin(UrlView(url)); }

const CookieOrigin shop = at("https://www.shop.co.uk/a/b");

bool is_sent(std::string_view set_cookie, std::string_view url, std::time_t later = 0) {
  CookieJar jar;
  jar.set(set_cookie, shop, "", noon);
  return !jar.header(at(url), "", noon + later).empty();
}

}  // namespace

TEST_CASE("a cookie goes to its domain and path") {
  CHECK(is_sent("a=1", "http://www.shop.co.uk:81/a?x"));
  CHECK(is_sent("a=1; Path=relative", "https://www.shop.co.uk./a/c"));
  CHECK_FALSE(is_sent("a=1", "https://www.shop.co.uk/ab"));
  CHECK_FALSE(is_sent("a=1", "https://x.www.shop.co.uk/a"));
  CHECK(is_sent("a=1; DOMAIN=.Shop.co.uk; path=/", "https://cdn.shop.co.uk/"));
  CHECK_FALSE(is_sent("a=1; Domain=shop.co.uk; Path=/", "https://myshop.co.uk/"));
  CHECK_FALSE(is_sent("a=1; Secure", "http://www.shop.co.uk/a"));
}

TEST_CASE("cookies that a browser ignores") {
  const std::string header = GENERATE("", "bare", "=1", "a=1; Domain=co.uk", "a=1; Domain=other.co.uk",
                                      "a=1; Domain=hop.co.uk", "a=\x01", "a=1\r2", "__Secure-a=1",
                                      "__Host-a=1; Secure", "__Host-a=1; Secure; Path=/; Domain=shop.co.uk");
  CAPTURE(header);
  CHECK_FALSE(parse_set_cookie(header, shop, noon));
  CHECK_FALSE(parse_set_cookie("a=" + std::string(longest_cookie, 'x'), shop, noon));
  CHECK_FALSE(parse_set_cookie("a=1; Domain=0.2.1", at("http://192.0.2.1/"), noon));
  CHECK(parse_set_cookie("__Host-a=1; Secure; Path=/", shop, noon));
}

TEST_CASE("Max-Age goes before Expires") {
  constexpr std::string_view url = "https://www.shop.co.uk/a";
  CHECK(is_sent("a=1; Expires=Thu, 29 Feb 2024 12:01:00 GMT", url, 59));
  CHECK_FALSE(is_sent("a=1; Expires=Thu, 29 Feb 2024 12:01:00 GMT", url, 60));
  CHECK_FALSE(is_sent("a=1; Expires=Thu, 01 Jan 1970 00:00:00 GMT", url));
  CHECK(is_sent("a=1; Max-Age=9; Expires=Thu, 01 Jan 1970 00:00:00 GMT", url, 8));
  CHECK_FALSE(is_sent("a=1; Max-Age=-1", url));
  CHECK(is_sent("a=1; Max-Age=99999999999999999999999", url, 1'000'000));
  CHECK(is_sent("a=1; Max-Age=soon; Expires=never", url, 1'000'000));
}

TEST_CASE("http cannot set or overlay a secure cookie") {
  CookieJar jar;
  const CookieOrigin plain = at("http://www.shop.co.uk/a/b");
  CHECK(jar.set("id=1; Secure; Path=/", shop, "", noon));
  CHECK_FALSE(jar.set("id=2", plain, "", noon));
  CHECK_FALSE(jar.set("other=2; Secure", plain, "", noon));
  CHECK(jar.header(shop, "", noon) == "id=1");
}

TEST_CASE("the same cookie again is no change") {
  CookieJar jar;
  CHECK(jar.set("a=1", shop, "", noon));
  CHECK(jar.set("b=1", shop, "", noon));
  CHECK_FALSE(jar.set("a=1", shop, "", noon));
  CHECK(jar.set("a=2", shop, "", noon));
  CHECK(jar.header(shop, "", noon) == "a=2; b=1");
}

TEST_CASE("a jar and its header are bounded, also under the name of the user's cookie") {
  CookieJar jar;
  const std::string name = GENERATE("c", "id");
  for (int i = 0; i < 200; ++i) {
    const std::string own = name == "c" ? std::to_string(i) + "=" : "=" + std::to_string(i);
    const std::string path = name == "c" ? "/" : "/" + std::to_string(i);
    jar.set(std::string(name).append(own).append(4000, 'x').append("; Path=").append(path), shop, "id=1",
            noon);
  }
  CHECK(jar.bytes() <= CookieJar::most_bytes);
  CHECK(jar.bytes() > CookieJar::most_bytes - 5000);
  const std::string header = jar.header(shop, "id=1", noon);
  CHECK(header.starts_with("id=1"));
  CHECK(header.size() <= CookieJar::longest_header);
}

TEST_CASE("a cookie of the file that a server deletes stays away") {
  const std::vector<Cookie> file = {parse_cookie_line(".shop.co.uk\tTRUE\t/\tFALSE\t0\tid\t1")};
  CookieJar jar({}, file);
  CHECK(jar.header(shop, "", noon) == "id=1");
  CHECK(jar.set("id=; Max-Age=0; Path=/; Domain=shop.co.uk", shop, "", noon));
  CHECK(CookieJar(jar.record(), file).header(shop, "", noon).empty());
}

TEST_CASE("a jar that has left memory comes back, before and after a sync") {
  const test::TempFolder folder;
  CookieStore store(folder / "cookies");
  CookieJars jars({}, &store, 1);
  const CookieOrigin other = at("http://other.test/");
  const auto visit = [&](const CookieOrigin& origin, const std::vector<std::string>& set_cookies = {}) {
    SiteCookies& cookies = jars.acquire(origin.name);
    std::string sent = cookies.header(origin, "");
    cookies.set(set_cookies, origin, "");
    jars.release(origin.name);
    return sent;
  };
  visit(shop, {"a=1"});
  visit(other, {"b=2"});
  CHECK(visit(shop) == "a=1");
  store.sync();
  CHECK(visit(other, {"b=; Max-Age=0"}) == "b=2");
  CHECK(visit(shop) == "a=1");
  CHECK(visit(other).empty());

  // One that is in use stays, so that two requests to a site never have two jars.
  SiteCookies& in_use = jars.acquire(shop.name);
  visit(other);
  visit(shop, {"c=3"});
  CHECK(in_use.header(shop, "") == "a=1; c=3");
}

TEST_CASE("cookies of a later format are refused") {
  const test::TempFolder folder;
  open_rocks_store(folder / "cookies")->commit({}, "\x02");
  CHECK_THROWS_WITH(CookieStore(folder / "cookies").get("a.test"), ContainsSubstring("later release"));
}
