// As much of the tokenizer of CSS Syntax Level 3, section 4.3, as it takes to find URLs.
#include "crawler/parse/html/css_urls.hpp"

#include <string>
#include <utility>

#include "base/ascii.hpp"
#include "crawler/parse/html/encoding.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine::html {
namespace {

constexpr ByteSet newlines("\n\f\r");
constexpr ByteSet ascii_name_bytes = digits_and_letters.with("-_");

bool is_name_byte(char c) { return ascii_name_bytes.has(c) || (c & 0x80) != 0; }
bool is_quote(char c) { return c == '"' || c == '\''; }
bool is_unprintable(char c) { return (c > 0 && c < ' ') || c == 0x7F; }

class CssScan {
 public:
  CssScan(std::string_view css, const FoundCssUrl& found) : rest_(css), found_(found) {}

  void run() {
    while (skip_spaces_and_comments()) {
      const bool url_is_due = std::exchange(url_is_due_, false);
      const char c = rest_.front();
      if (const char* start = rest_.data(); is_quote(c)) {
        if (read_string() && (url_is_due || (image_set_depth_ > 0 && depth_ == image_set_depth_)))
          report({start, rest_.data()});
      } else if (c == '@' || c == '#') {
        take();
        read_name();
        if (c == '@') url_is_due_ = ascii::same(token_, "import");
        if (c == '@') in_namespace_rule_ = ascii::same(token_, "namespace");
      } else if (is_name_byte(c) || at_escape()) {
        read_name();
        if (take_if('(')) read_function();
      } else {
        read_punctuation();
      }
    }
  }

 private:
  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }
  bool take_if(char c) {
    const bool there = rest_.starts_with(c);
    if (there) take();
    return there;
  }
  void take_one_space() {
    if (!rest_.empty() && white_space.has(rest_.front()) && take() == '\r') take_if('\n');
  }
  void skip_spaces() { rest_.remove_prefix(white_space.span(rest_)); }

  bool skip_spaces_and_comments() {
    for (skip_spaces(); rest_.starts_with("/*"); skip_spaces()) {
      const std::size_t end = rest_.find("*/", 2);
      rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + 2);
    }
    return !rest_.empty();
  }

  bool at_escape() const { return rest_.size() > 1 && rest_[0] == '\\' && !newlines.has(rest_[1]); }

  // Adds one byte to the token, or what one escape stands for.
  void read_character() {
    if (at_escape()) {
      take();
      if (ascii::hex_value(rest_.front()) >= 0) return read_hex_escape();
    }
    if (take_if('\0')) return append_code_point(0, token_);
    token_ += take();
  }

  void read_hex_escape() {
    char32_t code = 0;
    for (int digits = 0; digits < 6 && !rest_.empty() && ascii::hex_value(rest_.front()) >= 0; ++digits) {
      code = code * 16 + ascii::hex_value(take());
    }
    take_one_space();
    append_code_point(code, token_);
  }

  void read_name() {
    token_.clear();
    while (!rest_.empty() && (is_name_byte(rest_.front()) || at_escape())) read_character();
  }

  // False for a "bad string", which a line break cuts short.
  bool read_string() {
    token_.clear();
    const char quote = take();
    while (!rest_.empty() && !take_if(quote)) {
      if (newlines.has(rest_.front())) return false;
      if (!at_escape() && take_if('\\')) {
        take_one_space();  // the string goes on in the next line
      } else {
        read_character();
      }
    }
    return true;
  }

  // False for a "bad url", which is passed over up to its ")".
  bool read_unquoted_url() {
    token_.clear();
    bool good = true;
    while (!rest_.empty() && !take_if(')')) {
      const char c = rest_.front();
      if (white_space.has(c)) {
        skip_spaces();
        good = good && (rest_.empty() || rest_.front() == ')');
      } else {
        good = good && !is_quote(c) && c != '(' && !is_unprintable(c) && (c != '\\' || at_escape());
        read_character();
      }
    }
    return good;
  }

  // The token is the function's name, and its "(" is taken.
  void read_function() {
    skip_spaces();
    const bool is_url = ascii::same(token_, "url");
    if (is_url && !rest_.empty() && !is_quote(rest_.front())) {
      const char* start = rest_.data();
      if (read_unquoted_url()) report({start, rest_.data() - (*(rest_.data() - 1) == ')' ? 1 : 0)});
      return;
    }
    ++depth_;
    url_is_due_ = is_url || ascii::same(token_, "src");
    if (ascii::same(token_, "image-set") || ascii::same(token_, "-webkit-image-set"))
      image_set_depth_ = depth_;
  }

  void read_punctuation() {
    const char c = take();
    if (c == '(') ++depth_;
    if (c == ')' && depth_ > 0) --depth_;
    if (depth_ < image_set_depth_) image_set_depth_ = 0;
    if (c == ';' || c == '{' || c == '}') in_namespace_rule_ = false;
  }

  // The URL of @namespace is a name, which nobody fetches.
  void report(std::string_view written) const {
    if (!in_namespace_rule_) found_(token_, written);
  }

  std::string_view rest_;
  const FoundCssUrl& found_;
  std::string token_;
  std::size_t depth_ = 0;            // of parentheses
  std::size_t image_set_depth_ = 0;  // at which strings are the images of an image-set(); 0 outside one
  bool url_is_due_ = false;          // a string that comes next is a URL
  bool in_namespace_rule_ = false;
};

}  // namespace

void for_each_css_url(std::string_view css, const FoundCssUrl& found) { CssScan(css, found).run(); }

}  // namespace seine::html
