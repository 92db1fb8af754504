#include "crawler/parse/html/plain_text.hpp"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "base/ascii.hpp"

namespace seine {
namespace {

struct Character {
  UChar32 code;  // negative for bytes that make none
  std::string_view bytes;
};

Character take_character(std::string_view& rest) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(rest.data());
  std::size_t length = 0;
  UChar32 code = 0;
  U8_NEXT(bytes, length, rest.size(), code);  // NOLINT(bugprone-*): ICU's macro
  const Character taken{code, rest.substr(0, length)};
  rest.remove_prefix(length);
  return taken;
}

bool is_left_out(UChar32 code) {
  const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  const bool has_no_width = code == 0xAD || code == 0x200B || code == 0x2060 || code == 0xFEFF;
  return code < ' ' || (code >= 0x7F && code < 0xA0) || reorders || has_no_width;
}

// Thai to Myanmar, Khmer, and the scripts of China and Japan.
bool has_no_spaces(UChar32 code) {
  return (code >= 0xE00 && code < 0x10A0) || (code >= 0x1780 && code < 0x1800) ||
         (code >= 0x3040 && code < 0xA000);
}

bool is_word_character(UChar32 code) {
  if (code < 0x80)
    return ascii::is_letter(static_cast<char>(code)) || ascii::is_digit(static_cast<char>(code));
  return (U_GET_GC_MASK(code) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) != 0;
}

}  // namespace

void append_to_line(std::string_view text, std::string& line) {
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if (code > ' ' && code < 0x7F) {
      line += bytes.front();
    } else if (code == ' ' || u_isUWhiteSpace(code) != 0) {
      if (!line.empty() && line.back() != ' ') line += ' ';
    } else if (!is_left_out(code)) {
      line += bytes;
    }
  }
}

std::string as_line(std::string_view text) {
  std::string line;
  append_to_line(text, line);
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

void append_preformatted(std::string_view text, std::string& out) {
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if (code == '\n' || code == '\t' || !is_left_out(code)) out += code == 0xA0 ? " " : bytes;
  }
}

void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit) {
  std::string_view word;
  int unspaced_letters = 0;
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    const bool belongs = code >= 0 && is_word_character(code);
    if (belongs) word = {word.empty() ? bytes.data() : word.data(), word.size() + bytes.size()};
    if (belongs && !text.empty() && !(has_no_spaces(code) && ++unspaced_letters == 2)) continue;
    if (!word.empty()) visit(word);
    word = {};
    unspaced_letters = 0;
  }
}

std::uint32_t count_words(std::string_view text) {
  std::uint32_t words = 0;
  for_each_word(text, [&](std::string_view) { ++words; });
  return words;
}

}  // namespace seine
