// Host names, and the names of parameters.
#include "frontier/url/canonical.hpp"
#include "frontier/url/host_name.hpp"
#include "frontier/url/parameter_stripper.hpp"
#include "tests/support/catch.hpp"

using namespace seine;

TEST_CASE("addresses are told from domains") {
  CHECK(is_address("192.0.2.1"));
  CHECK(is_address("[::1]"));
  for (const char* name : {"localhost", "1.2.3.4.example", "host1", "example.", ""})
    CHECK_FALSE(is_address(name));
}

TEST_CASE("the registered domain follows the Public Suffix List") {
  CHECK(registered_domain("a.b.example.org") == "example.org");
  CHECK(registered_domain("www.example.co.uk") == "example.co.uk");
  CHECK(registered_domain("www.example.co.uk.") == "example.co.uk");
  CHECK(registered_domain("docs.me.github.io") == "me.github.io");
  CHECK(registered_domain("a.example.xn--55qx5d.cn") == "example.xn--55qx5d.cn");
  CHECK(registered_domain("www.site.test") == "site.test");
  for (const char* own : {"co.uk", "localhost", "192.0.2.1", "[2001:db8::1]", "."}) {
    CHECK(registered_domain(own) == own);
  }
}

TEST_CASE("named parameters are stripped, and nothing else") {
  const ParameterStripper stripper({"utm_*", "SID", "jsessionid", "f[0]"});
  const std::string before = "http://earlier.test/;sid=1?sid=1http://site.test";
  const std::pair<const char*, const char*> cases[] = {
      {"/?utm_source=a&x=1&UTM_medium=b&y&sid=2", "/?x=1&y"},
      {"/p?sid&utm_=1", "/p"},
      {"/p?sid=1&", "/p"},
      {"/p?", "/p?"},
      {"/p?&a=&sid=1&&b=%7C%25+=&", "/p?&a=&&b=%7C%25+=&"},
      {"/sid=1?side=1&&x=sid&utm=1&a=?sid=1", "/sid=1?side=1&&x=sid&utm=1&a=?sid=1"},
      {"/?f%5B0%5D=1&f%5B1%5D=2", "/?f%5B1%5D=2"},
      {"/a;JSESSIONID=1;v=2/b;sid=3?c=;sid=4", "/a;v=2/b?c=;sid=4"},
      {"/a/b/..;jsessionid=1/c", "/a/c"},
  };
  for (const auto& [target, stripped] : cases) {
    std::string text = before + target;
    stripper.strip(text, before.rfind("http:"));
    CHECK(text == before + stripped);
  }
  CHECK(stripper.stripped(*canonical_url("http://1.2.3.4.test/|?sid=1&a[]=^{|}%")) ==
        "http://1.2.3.4.test/%7C?a%5B%5D=%5E%7B%7C%7D%25");
  CHECK_FALSE(stripper.empty());
  CHECK(ParameterStripper({}).empty());
}
