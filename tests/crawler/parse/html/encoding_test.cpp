#include "crawler/parse/html/encoding.hpp"

#include "tests/crawler/parse/html/listed.hpp"
#include "tests/support/catch.hpp"

using namespace seine;
using namespace seine::testing;

namespace {

// Byte E9 is "é" in windows-1252, and "й" in windows-1251.
const std::string anchor = "<a href='\xE9'>";
const std::string western = "%C3%A9";
const std::string cyrillic = "%D0%B9";

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

}  // namespace

TEST_CASE("a byte order mark overrules the header, and the header overrules the page") {
  CHECK(links_of("\xEF\xBB\xBF<a href=é>", "text/html; charset=cp1251") == western);
  CHECK(links_of("<meta charset=latin1>" + anchor, "text/html;CHARSET=\"Windows-1251\"") == cyrillic);
  CHECK(links_of("<meta charset=cp1251>" + anchor, "text/html; charset=unknown") == cyrillic);
}

TEST_CASE("a page names its encoding in its first meta element, wherever that is") {
  CHECK(links_of("<meta content='text/html; charset = cp1251' http-equiv=Content-Type>" + anchor) ==
        cyrillic);
  CHECK(links_of("<meta content='text/html; charset=cp1251'>" + anchor) == western);
  CHECK(links_of(anchor + std::string(5000, ' ') +
                 "<meta charset=bad><meta charset=' cp1251'><meta charset=l1>") == cyrillic);
  CHECK(links_of("<!-- <meta charset=cp1251> -->" + anchor) == western);
  CHECK(links_of("<script>'<meta charset=cp1251>'</script>" + anchor) == cyrillic);
  CHECK(links_of("<script>'<meta charset=cp1251>'</script><meta charset=l1>" + anchor) == western);
  CHECK(links_of("<meta charset=utf-16><a href=é>") == western);
  CHECK(links_of("<?xml version='1.0' encoding='cp1251'?>" + anchor) == cyrillic);
  CHECK(links_of("<meta charset=cp1251><a href='é'/>", "application/xhtml+xml") == western);
}

TEST_CASE("a page that names no encoding is UTF-8 if it can be") {
  CHECK(links_of("<a href=é?é>\xE2\x82") == "%C3%A9?%C3%A9");
  CHECK(links_of("<a href=\x80?\xE9>") == "%E2%82%AC?%E9");
  CHECK(links_of(anchor, "text/html; charset=utf-8") == "%EF%BF%BD");
}

TEST_CASE("a path is sent in UTF-8, and a query in the page's encoding") {
  CHECK(links_of("<a href='\xE9?\xE9&#x439;&eacute;#\xE9'>", "text/html; charset=cp1251") ==
        "%D0%B9?%E9%E9%26%23233%3B");
  // The second byte of this character is a backslash in ASCII.
  CHECK(links_of("<a href='\x95\x5C?\x95\x5C'>", "text/html; charset=sjis") == "%E8%A1%A8?%95%5C");
  CHECK(links_of("<a href='\xD6\xD0?\xD6\xD0'>", "text/html; charset=gb2312") == "%E4%B8%AD?%D6%D0");
  CHECK(links_of("<a href='\xA4\xA4?\xA4\xA4'>", "text/html; charset=big5") == "%E4%B8%AD?%A4%A4");
  CHECK(links_of("<a href='\x81\x41?\x81\x41'>", "text/html; charset=euc-kr") == "%EA%B0%82?%81A");
  CHECK(links_of("<base href='?\xE9'><a href=#>", "text/html; charset=cp1251") == "?%E9");
}

TEST_CASE("encodings whose markup is not ASCII are decoded first") {
  for (const bool big_endian : {false, true}) {
    CHECK(links_of(utf16(u"\uFEFF<a href=é?é>", big_endian)) == "%C3%A9?%C3%A9");
    CHECK(links_of(utf16(u"<?xml version='1.0'?><a href=é>", big_endian)) == western);
  }
  CHECK(links_of(utf16(u"<a href=é>", false), "text/html; charset=utf-16") == western);
  // The bytes of these characters hold a quote and a "#".
  CHECK(links_of("<meta charset=iso-2022-jp><a href=\"\x1B$B$\"\x1B(B?\x1B$B#A\x1B(B\">") ==
        "%E3%81%82?%1B$B%23A%1B(B");
  CHECK(links_of("<a href=a>", "text/html; charset=iso-2022-kr").empty());
}

TEST_CASE("ICU has a converter for every encoding") {
  const char* const labels[] = {"cp1250",    "cp1251",         "cp1252",     "cp1253",  "cp1254", "cp1255",
                                "cp1256",    "cp1257",         "cp1258",     "tis-620", "l2",     "l3",
                                "l4",        "cyrillic",       "arabic",     "greek",   "hebrew", "l6",
                                "iso885913", "iso885914",      "l9",         "866",     "koi8",   "koi8-u",
                                "mac",       "x-mac-cyrillic", "gbk",        "gb18030", "big5",   "euc-jp",
                                "sjis",      "korean",         "csiso2022jp"};
  for (const char* label : labels) {
    INFO(label);
    const html::Encoding* encoding = html::find_encoding(label);
    REQUIRE(encoding != nullptr);
    html::Transcoder transcoder(*encoding);
    CHECK(transcoder.decode("/a~b\\c") == "/a~b\\c");
    std::string url = "?😀";
    transcoder.encode_query(url);
    CHECK(url == (label == std::string("gb18030") ? "?%949%FC6" : "?%26%23128512%3B"));
  }
}
