#include "server/http/message.hpp"

#include "tests/support/catch.hpp"

TEST_CASE("a query parameter is decoded as a form writes it, also where it breaks RFC 3986") {
  const auto url_in = [](const char* query) { return seine::HttpRequest{.query = query}.parameter("url"); };
  CHECK(url_in("a=1&&url=x+y%2B%26&url=second&") == "x y+&");
  CHECK(url_in("url=http://a.test/é|^?b[]={%41}") == "http://a.test/é|^?b[]={A}");
  CHECK(url_in("url=100%&a=1") == "100%");
  CHECK(url_in("url") == "");
  CHECK_FALSE(url_in("urls=1"));
  CHECK_FALSE(url_in(""));
}
