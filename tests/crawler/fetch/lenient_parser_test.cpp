#include "crawler/fetch/lenient_parser.hpp"

#include "tests/support/catch.hpp"

using namespace seine;
using Result = LenientParser::Result;

namespace {

const std::string ok = "HTTP/1.1 200 OK\r\nstray\r\n";
const std::string chunked = ok + "Transfer-Encoding: Chunked\r\n\r\n";

struct Case {
  std::string reply;
  Result result;
  std::string body;
  bool may_end = false;
};

}  // namespace

TEST_CASE("a reply is read alike, however it is cut into pieces") {
  const std::vector<Case> cases = {
      {ok + "Content-Length: 2\r\n\r\nabc", Result::done, "ab"},
      {ok + "Content-Length: 2, 2\n\nab", Result::done, "ab"},
      {ok + "Content-Length: 0\r\n\r\n", Result::done, ""},
      {ok + "Content-Length: 3\r\n\r\nab", Result::more, "ab"},
      {ok + "Content-Length: -1\r\n\r\nab", Result::more, "ab", true},
      {ok + "Content-Length: 1, 2\r\n\r\nab", Result::malformed, ""},
      {"HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n", Result::done, ""},
      {"HTTP/1.1 100 Go on\r\n\r\n" + ok + "\r\nab", Result::more, "ab", true},
      {chunked + "1;x\r\na\r\nA\n0123456789\n0\r\n", Result::done, "a0123456789"},
      {chunked + "1\r\nab\r\n", Result::malformed, "a"},
      {chunked + "FFFFFFFFFFFFFFFFF\r\n", Result::malformed, ""},
      {chunked + "1;" + std::string(200, 'x'), Result::malformed, ""},
      {ok + std::string(200, 'x'), Result::malformed, ""},
      {"SSH", Result::malformed, ""},
      {"HTTP/1.1 OK\r\n", Result::malformed, ""}};
  for (const Case& expected : cases) {
    for (std::size_t step = 1; step <= expected.reply.size(); ++step) {
      std::string body;
      const auto keep = [&](std::string_view bytes) {
        body += bytes;
        return true;
      };
      LenientParser parser(
          200, [](std::string_view) { return true; }, keep);
      Result result = Result::more;
      for (std::size_t at = 0; at < expected.reply.size() && result == Result::more; at += step)
        result = parser.feed(std::string_view(expected.reply).substr(at, step));
      CAPTURE(expected.reply, step);
      REQUIRE(result == expected.result);
      REQUIRE(body == expected.body);
      REQUIRE(parser.may_end() == expected.may_end);
    }
  }
}
