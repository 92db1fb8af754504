// The encodings of the WHATWG Encoding standard, on ICU's converters.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct UConverter;

namespace seine::html {

struct Encoding {
  enum class Family {
    utf8,
    legacy,       // markup is ASCII, and no byte of another character looks like markup
    iso_2022_jp,  // these two must be decoded before markup can be told from text
    utf16,
    replacement,  // stands for encodings that browsers refuse to read
  };

  std::string_view labels;  // with spaces between
  Family family = Family::legacy;
  std::string_view decoder = labels.substr(0, labels.find(' '));  // ICU's names
  std::string_view encoder = decoder;
};

// Null for a label that the standard does not know. Encodings live as long as the program.
const Encoding* find_encoding(std::string_view label);

// NUL, a surrogate and a number past Unicode each become U+FFFD, in HTML as in CSS.
void append_code_point(char32_t code, std::string& utf8);

// Converts to and from one encoding. It costs nothing until it is used. For one thread.
class Transcoder {
 public:
  explicit Transcoder(const Encoding& encoding) : encoding_(encoding) {}

  // To UTF-8. Bytes that make no character become a substitute.
  std::string decode(std::string_view bytes);

  // Rewrites the query of `url`, which is UTF-8, as a browser sends it from a page in this encoding: the
  // URL standard's "percent-encode after encoding". ASCII is left to the canonical form.
  void encode_query(std::string& url);

 private:
  const Encoding& encoding_;
  std::shared_ptr<UConverter> decoder_;
  std::shared_ptr<UConverter> encoder_;
};

}  // namespace seine::html
