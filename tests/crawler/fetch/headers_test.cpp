#include "crawler/fetch/curl_results.hpp"
#include "crawler/fetch/request.hpp"
#include "tests/support/catch.hpp"

using namespace seine;

namespace {

constexpr std::time_t reply_time = 1'709'208'000;  // Thu, 29 Feb 2024 12:00:00 GMT
constexpr double none = -1;

double seconds_to_wait(const std::string& value, const std::string& date = "") {
  const std::optional<Duration> wait = parse_retry_after(value, date, reply_time);
  return wait ? std::chrono::duration<double>(*wait).count() : none;
}

}  // namespace

TEST_CASE("Retry-After in seconds") {
  CHECK(seconds_to_wait("0") == 0);
  CHECK(seconds_to_wait("090") == 90);
  CHECK(seconds_to_wait("1.5") == 1.5);
  CHECK(seconds_to_wait("20240301") == 20'240'301);  // which libcurl would take for a date
  CHECK(seconds_to_wait(std::string(400, '9')) == 365 * 86400);
}

TEST_CASE("Retry-After as a date, in the three forms of RFC 9110") {
  CHECK(seconds_to_wait("Thu, 29 Feb 2024 12:01:30 GMT") == 90);
  CHECK(seconds_to_wait("Thursday, 29-Feb-24 12:01:30 GMT") == 90);
  CHECK(seconds_to_wait("Fri Mar  1 12:00:00 2024") == 86400);
  CHECK(seconds_to_wait("Thu, 29 Feb 2024 11:00:00 GMT") == 0);
  CHECK(seconds_to_wait("Fri, 31 Dec 9999 23:59:59 GMT") == 365 * 86400);
}

TEST_CASE("a date in Retry-After is held against the server's own clock") {
  CHECK(seconds_to_wait("Thu, 29 Feb 2024 09:00:20 GMT", "Thu, 29 Feb 2024 09:00:00 GMT") == 20);
  CHECK(seconds_to_wait("Thu, 29 Feb 2024 12:00:20 GMT", "today") == 20);
}

TEST_CASE("a Retry-After that says nothing") {
  for (const char* value : {"", "soon", "-5", "1e9", "0x10", "inf", "nan"}) {
    CAPTURE(value);
    CHECK(seconds_to_wait(value) == none);
  }
}

TEST_CASE("credentials are for one host and port, and for https if they were given for it") {
  FetchOptions options;
  options.credentials = {{"a.test", true, {"Authorization: a"}}, {"b.test", false, {"Authorization: b"}}};
  const auto sent = [&](const char* url) { return secret_headers(options, UrlView(url)); };
  CHECK(sent("https://a.test/") == options.credentials[0].headers);
  CHECK(sent("http://b.test/") == options.credentials[1].headers);
  CHECK(sent("https://b.test/") == options.credentials[1].headers);
  for (const char* url : {"http://a.test/", "https://a.test:8443/", "https://www.a.test/",
                          "https://a.test.c.test/", "https://c.test/a.test"}) {
    CAPTURE(url);
    CHECK(sent(url).empty());
  }
}

TEST_CASE("no_proxy covers names with their subdomains, and ranges of addresses") {
  const Proxies proxies{"plain", "secure", "A.test, .b.test,,192.0.2.0/24,2001:db8::1"};
  for (const char* url : {"http://a.test/", "https://x.a.test:8443/", "http://b.test/", "http://192.0.2.7/",
                          "http://[2001:db8::1]/"}) {
    CAPTURE(url);
    CHECK(proxy_for(proxies, UrlView(url)).empty());
  }
  CHECK(proxy_for(proxies, UrlView("http://xa.test/")) == "plain");
  CHECK(proxy_for(proxies, UrlView("http://c.test./")) == "plain");
  CHECK(proxy_for(proxies, UrlView("https://198.51.100.7/")) == "secure");
}
