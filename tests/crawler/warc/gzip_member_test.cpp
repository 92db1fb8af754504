#include "crawler/warc/gzip_member.hpp"

#include <random>

#include "crawler/parse/coding/inflater.hpp"
#include "tests/support/catch.hpp"

namespace seine::test {
namespace {

std::string drawn_bytes(std::size_t size, unsigned values) {
  std::mt19937_64 random(size);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % values);
  return bytes;
}

}  // namespace

TEST_CASE("zlib reads a gzip member back, whatever its body") {
  const std::size_t size = GENERATE(0, 1, 511, 512, 16'384, 65'535, 65'536, 1 << 20, (2 << 20) + 1);
  const std::string body = drawn_bytes(size, GENERATE(1U, 16U, 190U, 256U));
  std::string out = "before";
  append_gzip_member(out, "start ", body, " end");

  REQUIRE(out.starts_with("before"));
  std::string_view member = std::string_view(out).substr(6);
  std::string text;
  CHECK(Inflater(Inflater::Format::gzip_member).inflate(member, size + 100, text) == Inflater::Stop::ended);
  CHECK(member.empty());
  CHECK((text == "start " + body + " end"));
  CHECK(out.size() <= size + size / 1000 + 100);
}

TEST_CASE("a body is copied only if all of it is compressed already") {
  // It looks random, but would shrink to a tenth.
  const std::string piece = drawn_bytes(4000, 256);
  std::string body;
  while (body.size() < 60'000) body += piece;
  const auto size_of = [](const std::string& bytes) {
    std::string member;
    append_gzip_member(member, "start", bytes, "end");
    return member.size();
  };
  CHECK(size_of(body) > body.size());
  CHECK(size_of(body + std::string(20'000, 'a')) < body.size() / 2);
}

}  // namespace seine::test
