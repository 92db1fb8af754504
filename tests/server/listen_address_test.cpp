#include "server/listen_address.hpp"

#include "base/usage_error.hpp"
#include "tests/support/catch.hpp"

namespace seine {
namespace {

TEST_CASE("a listen address is a port, with or without an IP address") {
  const auto read = [](const char* text) { return parse_listen_address("--listen", text).authority(); };
  for (const char* text : {"80", " 80\n", ":80", "0080", "LocalHost:80", "127.0.0.1:80"})
    CHECK(read(text) == "127.0.0.1:80");
  for (const char* text :
       {"0.0.0.0:0", "[::]:65535", "[::1]:80", "[::ffff:127.0.0.1]:80", "[1:2:3:4:5:6:7::]:80"})
    CHECK(read(text) == text);
  for (const char* text :
       {"", ":", "65536", "+80", "80/", "127.0.0.1", "127.0.0.1:", "::1:80", "[::1]", "[127.0.0.1]:80",
        "a.test:80", "127.1:80", "me@127.0.0.1:80", "[v1.a]:80", "[]:80"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(read(text), UsageError);
  }
}

}  // namespace
}  // namespace seine
