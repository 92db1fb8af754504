#include "server/resp/request_parser.hpp"

#include "tests/support/catch.hpp"

namespace seine::resp {
namespace {

using namespace std::string_literals;
using Words = std::vector<std::string>;

// Gives the parser one more byte at a time, so that a refusal is seen at the first byte that earns it.
Words words_of(std::string_view request, const RequestLimits& limits = {}) {
  RequestParser parser;
  for (std::size_t size = 0; size <= request.size(); ++size) {
    const std::size_t length = parser.parse(request.substr(0, size), limits);
    REQUIRE(length == (size == request.size() ? size : 0));
  }
  return {parser.arguments().begin(), parser.arguments().end()};
}

std::string complaint_about(std::string_view request, const RequestLimits& limits = {}) {
  try {
    words_of(request, limits);
  } catch (const ProtocolError& error) {
    return error.what();
  }
  return "none";
}

TEST_CASE("a request is an array of any bytes") {
  CHECK(words_of("*3\r\n$3\r\nDEL\r\n$0\r\n\r\n$4\r\n\0\r\n\xFF\r\n"s) == Words{"DEL", "", "\0\r\n\xFF"s});
  CHECK(words_of("*0\r\n").empty());
  CHECK(words_of("*-1\r\n").empty());
}

TEST_CASE("a request may be typed as a line") {
  CHECK(words_of(" \r\n").empty());
  CHECK(words_of("\xEF\xBB\xBFPING\n") == Words{"PING"});
  CHECK(words_of("a\t\"b \\x41\\n\\\"\" 'c\\'\\n' \"\" é\\d \r\n") ==
        Words{"a", "b A\n\"", "c'\\n", "", "é\\d"});
  CHECK(words_of("BF.ADD key HTTP/1.1\n").size() == 3);
}

TEST_CASE("what is not a request is refused as soon as it shows") {
  const RequestLimits small{.bytes = 100, .arguments = 3, .line_bytes = 10};
  CHECK(complaint_about("*4\r\n", small) ==
        "invalid multibulk length: a request can have at most 3 arguments");
  CHECK(complaint_about("*1\r\n$90\r\n", small) ==
        "invalid bulk length: a request can have at most 100 bytes");
  CHECK(words_of("*1\r\n$89\r\n" + std::string(89, 'x') + "\r\n", small).size() == 1);
  CHECK(complaint_about("0123456789", small) ==
        "too big inline request: a request can have at most 10 bytes");
  CHECK(complaint_about("a b c d\n", small) ==
        "too big inline request: a request can have at most 3 arguments");

  for (const auto& [request, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"*1\r\n*", "expected '$'"},
           {"*x\r\n", "invalid multibulk length"},
           {"*" + std::string(30, '1'), "invalid multibulk length"},
           {"*1\r\n$-1\r\n", "invalid bulk length"},
           {"*1\r\n$9223372036854775807\r\n", "invalid bulk length"},
           {"*1\r\n$18446744073709551616\r\n", "invalid bulk length"},
           {"*1\r\n$1\r\nabc", "a bulk string does not end"},
           {"a \"b\n", "unbalanced quotes"},
           {"a 'b'c\n", "unbalanced quotes"},
           {"POST /it's HTTP/1.1\r\n", "this port speaks the Redis protocol"},
           {"\x16\x03\x01\n", "control bytes"}}) {
    CAPTURE(request);
    CHECK(complaint_about(request).starts_with(complaint));
  }
}

}  // namespace
}  // namespace seine::resp
