#include "crawler/parse/html/character_references.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "base/ascii.hpp"
#include "crawler/parse/html/encoding.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine::html {
namespace {

// Arrays, as pointers would have to be relocated each time the program starts.
struct NamedReference {
  char name[33];
  char text[7];
};

// Defines `named_references`, sorted by name, and `c1_replacements`.
#include "character_references.inc"

constexpr ByteSet special_bytes(std::string_view("&\0", 2));

// Each of these two reads what follows an "&", and returns how much of it is a reference: 0 if none.
std::size_t decode_named(std::string_view text, std::string& out) {
  // In an attribute, a name without ";" is no reference before a letter, a digit or "=". So only the
  // whole run of letters and digits can match.
  std::size_t length = digits_and_letters.span(text);
  if (text.substr(length).starts_with('=')) return 0;
  if (text.substr(length).starts_with(';')) ++length;
  const std::string_view name = text.substr(0, length);
  const NamedReference* found = std::lower_bound(
      std::begin(named_references), std::end(named_references), name,
      [](const NamedReference& entry, std::string_view wanted) { return entry.name < wanted; });
  if (found == std::end(named_references) || found->name != name) return 0;
  out += found->text;
  return length;
}

std::size_t decode_numeric(std::string_view text, std::string& out) {
  const bool hexadecimal = ascii::starts_with(text, "#x");
  const char* const text_end = text.data() + text.size();
  std::uint32_t code = UINT32_MAX;  // stays, if the number is out of range
  const auto [end, error] =
      std::from_chars(text.data() + (hexadecimal ? 2 : 1), text_end, code, hexadecimal ? 16 : 10);
  if (error == std::errc::invalid_argument) return 0;
  append_code_point(code >= 0x80 && code < 0xA0 ? c1_replacements[code - 0x80] : code, out);
  return end - text.data() + (end != text_end && *end == ';' ? 1 : 0);
}

}  // namespace

std::string decode_references(std::string_view value) {
  std::string out;
  out.reserve(value.size());
  for (;;) {
    const std::size_t plain = special_bytes.span_outside(value);
    out += value.substr(0, plain);
    if (plain == value.size()) return out;
    const bool is_nul = value[plain] == '\0';
    value.remove_prefix(plain + 1);
    if (is_nul) {
      append_code_point(0, out);
      continue;
    }
    const std::size_t length = value.starts_with('#') ? decode_numeric(value, out) : decode_named(value, out);
    if (length == 0) out += '&';
    value.remove_prefix(length);
  }
}

}  // namespace seine::html
