#include "frontier/url/plain_url.hpp"

#include <string>

#include "frontier/url/canonical.hpp"
#include "tests/support/catch.hpp"

using namespace seine;

TEST_CASE("a URL that is one byte away from a plain one is called plain only if it is canonical") {
  const std::string plain =
      GENERATE("http://a.example/", "https://www.x-1.example/a_b/c.d/~e./f../41;g=(h)?i=/j&k=@l:m,n+*$",
               "http://a.b.x0x7f/a", "http://aaaaaaa.1.a2/b/x./c/x../d", "https://a1234567890/");
  REQUIRE(is_plainly_canonical(plain));
  std::string wrong;
  const auto check = [&](const std::string& url) {
    if (is_plainly_canonical(url) && canonical_url(url) != url) wrong += url + '\n';
  };
  for (std::size_t at = 0; at <= plain.size(); ++at) {
    check(plain.substr(0, at));
    check(std::string(plain).erase(at, 1));
    for (int byte = 0; byte < 256; ++byte) {
      for (const std::size_t replaced : {0, 1}) {
        check(std::string(plain).replace(at, replaced, 1, static_cast<char>(byte)));
      }
    }
  }
  INFO(wrong);
  CHECK(wrong.empty());
}

TEST_CASE("a URL over the length limit is not plain") {
  std::string url = "http://a.example/";
  url.resize(max_url_length, 'x');
  CHECK(is_plainly_canonical(url));
  CHECK_FALSE(is_plainly_canonical(url + "x"));
}
