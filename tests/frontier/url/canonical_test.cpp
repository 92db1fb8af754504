#include "frontier/url/canonical.hpp"

#include <random>

#include "tests/frontier/url/url_properties.hpp"
#include "tests/support/catch.hpp"

using namespace seine;
using namespace std::string_view_literals;

namespace {

const UrlView base("http://site.test/dir/sub/page?q=/x");

// Pairs of a link and its canonical form; "" where it has none.
void check_forms(std::initializer_list<std::pair<std::string_view, std::string_view>> cases) {
  for (const auto& [link, form] : cases) {
    INFO(link);
    CHECK(canonical_url(link, &base).value_or("") == form);
  }
}

UrlError error_of(std::string_view link, const UrlView* against = &base) {
  std::string out;
  return append_canonical(link, against, out);
}

}  // namespace

TEST_CASE("a byte has one canonical form, whether or not the rest of its URL needs any change") {
  for (const std::string start :
       {"/a", "/a-path-that-is-longer-than-a-vector/", "/a?", "/a-longer-path?with=query"}) {
    for (int byte = 0; byte < 256; ++byte) {
      const std::string target = start + static_cast<char>(byte) + 'z';
      INFO(target);
      CHECK(canonical_url(target, &base) == canonical_url("/x/.." + target, &base));
    }
  }
}

TEST_CASE("links resolve as in a browser") {
  check_forms({
      {"", "http://site.test/dir/sub/page?q=/x"},
      {"#top", "http://site.test/dir/sub/page?q=/x"},
      {"?", "http://site.test/dir/sub/page?"},
      {"?n=../1#f", "http://site.test/dir/sub/page?n=../1"},
      {"next", "http://site.test/dir/sub/next"},
      {".", "http://site.test/dir/sub/"},
      {"..?a", "http://site.test/dir/?a"},
      {"../../../../up", "http://site.test/up"},
      {"/a//../b/.../.c/%2E%2e/./", "http://site.test/a/b/.../"},
      {"/.//a", "http://site.test//a"},
      {"\\a\\b?c\\d", "http://site.test/a/b?c%5Cd"},
      {"//other.test", "http://other.test/"},
      {"/\\//other.test?a", "http://other.test/?a"},
      {"http:same", "http://site.test/dir/sub/same"},
      {"https:other.test", "https://other.test/"},
      {"1a:b", "http://site.test/dir/sub/1a:b"},
      {"\x01 \nht\ttp://other.test/a\r\nb c \0"sv, "http://other.test/ab%20c"},
      {"/a #b", "http://site.test/a%20"},
      {"HTTPS://me:a@b@Other.TEST:0443/Path/", "https://other.test/Path/"},
      {"//other.test:0443", "http://other.test:443/"},
      {"//other.test:00", "http://other.test:0/"},
      {"//other.test:", "http://other.test/"},
  });
}

TEST_CASE("escapes have one spelling, and keep their meaning") {
  check_forms({
      {"/%7e%41%2d?%5f%30", "http://site.test/~A-?_0"},
      {"/a%2fb%3f%23%25?c%26d%3d%2b", "http://site.test/a%2Fb%3F%23%25?c%26d%3D%2B"},
      {"/%252F", "http://site.test/%252F"},
      {"/50%?%%41%4", "http://site.test/50%25?%25A%254"},
      {"/|^[]{}`\"<>", "http://site.test/%7C%5E%5B%5D%7B%7D%60%22%3C%3E"},
      {"/!$&'()*+,;=:@?!$&'()*+,;=:@/?", "http://site.test/!$&'()*+,;=:@?!$&%27()*+,;=:@/?"},
      {"/é\xE9?é", "http://site.test/%C3%A9%E9?%C3%A9"},
      {"/?b=1&a=2&b=1", "http://site.test/?b=1&a=2&b=1"},
  });
}

TEST_CASE("a host has one spelling") {
  check_forms({
      {"//Bücher.example", "http://xn--bcher-kva.example/"},
      {"//b%C3%BCcher。example", "http://xn--bcher-kva.example/"},
      {"//faß.example", "http://xn--fa-hia.example/"},
      {"//ｗｗｗ.ex\u00ADample.", "http://www.example./"},
      {"//-a_b--.example", "http://-a_b--.example/"},
      {"//a{b.example", "http://a%7Bb.example/"},
      {"//1.2.3.4.example", "http://1.2.3.4.example/"},
      {"//0x7F.1", "http://127.0.0.1/"},
      {"//0177.0.0x.01.", "http://127.0.0.1/"},
      {"//3221225985", "http://192.0.2.1/"},
      {"//１９２.0.513", "http://192.0.2.1/"},
      {"//[2001:DB8:0:0:1:0:0:1]:81", "http://[2001:db8::1:0:0:1]:81/"},
      {"//[1:0:2:3:4:5:6:7]", "http://[1:0:2:3:4:5:6:7]/"},
      {"//[::ffff:192.0.2.1]", "http://[::ffff:c000:201]/"},
      {"//[0::0]", "http://[::]/"},
      {"//[1::]", "http://[1::]/"},
  });
}

TEST_CASE("a URL without a canonical form says why") {
  for (const char* link : {"http://",     "//me@",        "//a b",
                           "//a%2Fb",     "//a%",         "//\u00AD",
                           "//\xFF",      "//a\u200Db",   "//a:65536",
                           "//a:-1",      "//a:8x",       "//256.0.0.1",
                           "//1.2.3.4.5", "//4294967296", "//99999999999999999999999",
                           "//08",        "//a.1",        "//[::1",
                           "//[::1]x",    "//[1::2::3]",  "//[fe80::1%25eth0]"}) {
    INFO(link);
    CHECK(error_of(link) == UrlError::invalid);
  }
  CHECK(error_of("/relative", nullptr) == UrlError::invalid);
  for (const char* link : {"mailto:a@b", " JavaScript:f()", "ftp://a/", "httpx://a/", "c:\\file"}) {
    CHECK(error_of(link) == UrlError::other_scheme);
  }
}

TEST_CASE("the length limit is on the canonical form") {
  const std::string longest = "/" + std::string(max_url_length - base.origin().size() - 1, 'a');
  CHECK(canonical_url(longest, &base).value_or("").size() == max_url_length);
  CHECK(error_of(longest + "a") == UrlError::too_long);
  CHECK(error_of("?" + std::string(max_url_length / 3, '|')) == UrlError::too_long);
  CHECK(error_of("/#" + std::string(100'000, 'a')) == UrlError::none);
}

TEST_CASE("an international name has a limit of its own") {
  std::string link = "//";
  for (int label = 0; label < 256; ++label) link += "éa.";
  CHECK(error_of(link) == UrlError::none);
  CHECK(error_of(link + "a") == UrlError::invalid);
}

TEST_CASE("the base may lie in the text that is appended to") {
  std::string text = "https://site.test/a/b";
  text.shrink_to_fit();
  const UrlView own(text);
  REQUIRE(append_canonical("c", &own, text) == UrlError::none);
  CHECK(text == "https://site.test/a/bhttps://site.test/a/c");
}

TEST_CASE("credentials are given decoded") {
  using Pair = std::pair<std::string, std::string>;
  CHECK(url_credentials(" https://a%40b:c:d@e@site.test/x@y") == Pair("a@b", "c:d@e"));
  CHECK(url_credentials("http://token@site.test") == Pair("token", ""));
  CHECK_FALSE(url_credentials("http://:@site.test/"));
  CHECK_FALSE(url_credentials("http://site.test?a:b@c"));
  CHECK_FALSE(url_credentials("mailto:a@site.test"));
}

TEST_CASE("every canonical form is a valid URI, and its own canonical form") {
  const std::vector<std::string_view> pieces = {
      "http:", "https://", "//", "/", "/", "\\",   ".",  "..", "%2e",   "%", "%4", "%41",
      "%2f",   "?",        "#",  "@", ":", "80",   "0x", "1",  "a",     "B", ";a", "&b",
      "=",     " ",        "\t", "é", "ß", "\xFF", "[",  "]",  "[::1]", "|", "'",  "{"};
  std::mt19937 random(1);
  int valid = 0;
  for (int round = 0; round < 50'000; ++round) {
    std::string link;
    for (auto count = random() % 12; count > 0; --count) link += pieces[random() % pieces.size()];
    valid += canonical_url(link, &base) ? 1 : 0;
    const std::string_view broken = testing::broken_url_promise(link, &base);
    if (!broken.empty()) FAIL(link << ": " << broken);
  }
  CHECK(valid > 25'000);
}
