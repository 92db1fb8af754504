#include "crawler/parse/coding/content_coding.hpp"

#include <brotli/encode.h>
#include <zstd.h>

#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/packing.hpp"

using namespace seine;
using namespace seine::test;

namespace {

constexpr std::size_t roomy = 16 << 20;

std::string brotli(const std::string& text) {
  std::string bytes(BrotliEncoderMaxCompressedSize(text.size()) + 1024, '\0');
  std::size_t size = bytes.size();
  BrotliEncoderCompress(2, 22, BROTLI_MODE_GENERIC, text.size(),
                        reinterpret_cast<const std::uint8_t*>(text.data()), &size,
                        reinterpret_cast<std::uint8_t*>(bytes.data()));
  return bytes.substr(0, size);
}

std::string zstd(const std::string& text) {
  std::string bytes(ZSTD_compressBound(text.size()), '\0');
  return bytes.substr(0, ZSTD_compress(bytes.data(), bytes.size(), text.data(), text.size(), 1));
}

struct Coding {
  std::string header;
  std::string (*encode)(const std::string&);
};

Coding each_coding() {
  return GENERATE(
      Coding{"gzip", [](const std::string& text) { return gzipped(text); }},
      Coding{" X-GZip ", [](const std::string& text) { return gzipped(text); }},
      Coding{"deflate", [](const std::string& text) { return deflated(text, 15); }},
      Coding{"Deflate", [](const std::string& text) { return deflated(text, -15); }}, Coding{"br", brotli},
      Coding{"zstd", zstd},
      Coding{"gzip, identity, br", [](const std::string& text) { return brotli(gzipped(text)); }});
}

std::string page(std::size_t size) {
  std::mt19937 random(1);
  std::string text;
  while (text.size() < size) text += "<a href=/" + std::to_string(random()) + ">";
  return text.substr(0, size);
}

std::string decoded(std::string_view header, std::string_view bytes,
                    DecodeResult expected = DecodeResult::whole, std::size_t limit = roomy) {
  std::string out = "left from before";
  CHECK(decode_body(header, bytes, limit, out) == expected);
  return out;
}

}  // namespace

TEST_CASE("a body is whole up to exactly the limit") {
  const Coding coding = each_coding();
  const std::string text = page(GENERATE(0, 1, 65'536, 200'001));
  CAPTURE(coding.header, text.size());
  const std::string bytes = coding.encode(text);
  CHECK(is_coded(coding.header));
  CHECK((decoded(coding.header, bytes, DecodeResult::whole, text.size()) == text));
  if (text.empty()) return;
  CHECK((decoded(coding.header, bytes, DecodeResult::too_large, text.size() - 1) ==
         text.substr(0, text.size() - 1)));
}

TEST_CASE("a cut body gives its start") {
  const Coding coding = each_coding();
  CAPTURE(coding.header);
  const std::string text = page(600'000);
  const std::string bytes = coding.encode(text);
  const std::string start = decoded(coding.header, bytes.substr(0, bytes.size() / 2), DecodeResult::damaged);
  CHECK(start.size() > text.size() / 5);
  CHECK(text.starts_with(start));
}

TEST_CASE("a bomb takes no more memory than the limit") {
  const Coding coding = each_coding();
  CAPTURE(coding.header);
  std::string out;
  CHECK(decode_body(coding.header, coding.encode(std::string(8 << 20, 'x')), 1000, out) ==
        DecodeResult::too_large);
  CHECK(out == std::string(1000, 'x'));
  CHECK(out.capacity() < 10'000);
}

TEST_CASE("a plain body is plain whatever its header claims") {
  const std::string header = GENERATE("gzip", "deflate", "br", "zstd", "gzip, gzip", "UTF-8", "compress", "");
  const std::string text = GENERATE("", "<!doctype html><p>caf\xC3\xA9", "\xEF\xBB\xBF<p>", "{\"a\": [1, 2]}",
                                    "x^2 is a square", "User-agent: *\nDisallow: /\n", "; a comment");
  CAPTURE(header);
  CHECK(decoded(header, text) == text);
}

TEST_CASE("an unknown coding counts as none") {
  CHECK_FALSE(is_coded(""));
  CHECK_FALSE(is_coded("identity, UTF-8"));
  CHECK(decoded("gzipped", gzipped("a")) == gzipped("a"));
  CHECK(decoded("none", "abcdef", DecodeResult::too_large, 4) == "abcd");
}

TEST_CASE("members and frames are joined, and junk after them is dropped") {
  CHECK(decoded("gzip", gzipped("one") + gzipped("") + gzipped("two")) == "onetwo");
  CHECK(decoded("gzip", gzipped("one") + "\n<!-- cached -->") == "one");
  CHECK(decoded("zstd", zstd("one") + zstd("two") + "\r\n") == "onetwo");
}

TEST_CASE("a mixed-up wrapper or a repeated header does no harm") {
  CHECK(decoded("gzip", deflated("text", 15)) == "text");
  CHECK(decoded("deflate", gzipped("text")) == "text");
  CHECK(decoded("gzip, gzip", gzipped("text")) == "text");
}

TEST_CASE("a wrong checksum is damage") {
  std::string bytes = gzipped("text");
  bytes[bytes.size() - 5] ^= 1;
  CHECK(decoded("gzip", bytes, DecodeResult::damaged) == "text");
}

TEST_CASE("stacks and windows are bounded") {
  const std::string four = gzipped(gzipped(gzipped(gzipped("text"))));
  CHECK(decoded("gzip,gzip,gzip,gzip", four) == "text");
  CHECK(decoded("gzip,gzip,gzip,gzip,gzip", gzipped(four), DecodeResult::damaged).empty());

  // RFC 8878 section 3.1.1: a frame header with this window, and one raw block of "a".
  const auto frame = [](int window_log) {
    return std::string("\x28\xB5\x2F\xFD\0", 5) + static_cast<char>((window_log - 10) << 3) +
           std::string("\x09\0\0a", 4);
  };
  CHECK(decoded("zstd", frame(23)) == "a");
  CHECK(decoded("zstd", frame(24), DecodeResult::damaged).empty());
}
