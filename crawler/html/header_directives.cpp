#include "crawler/html/header_directives.hpp"

#include "crawler/html/names.hpp"
#include "crawler/robots/product_token.hpp"
#include "frontier/ascii.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine {
namespace {

constexpr ByteSet directive_separators = white_space.with(",;");
constexpr ByteSet directive_ends = directive_separators.with(":");
constexpr ByteSet delay_bytes("0123456789.");

// Any other word before a colon names a crawler.
constexpr html::NameTable<bool> takes_a_value(
    "max-snippet max-image-preview max-video-preview unavailable_after", true);

void skip(const ByteSet& bytes, std::string_view& rest) { rest.remove_prefix(bytes.span(rest)); }

bool line_forbids_links(std::string_view rest, std::string_view agent) {
  bool meant_for_us = true;
  bool is_value = false;  // as "none" is in "max-image-preview: none"
  for (skip(directive_separators, rest); !rest.empty(); skip(directive_separators, rest)) {
    const std::string_view word = rest.substr(0, directive_ends.span_outside(rest));
    rest.remove_prefix(word.size());
    skip(white_space, rest);
    if (!rest.starts_with(':')) {
      if (meant_for_us && !is_value && (ascii::same(word, "nofollow") || ascii::same(word, "none")))
        return true;
      is_value = false;
      continue;
    }
    rest.remove_prefix(1);
    if (word.empty() || ascii::is_digit(word.front())) continue;  // the time of day in a date
    is_value = takes_a_value[word];
    if (is_value) continue;
    meant_for_us = ascii::same(word, agent) || ascii::same(word, program_token) ||
                   ascii::same(word, "robots") || word == "*";
  }
  return false;
}

}  // namespace

bool robots_header_forbids_links(std::string_view x_robots_tag_value, std::string_view agent) {
  while (!x_robots_tag_value.empty()) {
    if (line_forbids_links(ascii::take_until(x_robots_tag_value, '\n'), agent)) return true;
  }
  return false;
}

// The HTML standard's "shared declarative refresh steps" (section 4.2.5.3).
std::optional<std::string> refresh_target(std::string_view value) {
  skip(white_space, value);
  if (delay_bytes.span(value) == 0) return std::nullopt;
  skip(delay_bytes, value);
  if (value.empty() || !directive_separators.has(value.front())) return std::nullopt;
  skip(white_space, value);
  if (value.starts_with(';') || value.starts_with(',')) value.remove_prefix(1);
  skip(white_space, value);

  if (ascii::starts_with(value, "url")) {
    const std::string_view after = ascii::trim(value.substr(3));
    if (after.starts_with('=')) value = ascii::trim(after.substr(1));
  }
  if (value.starts_with('"') || value.starts_with('\''))
    value = value.substr(1, value.find(value.front(), 1) - 1);
  if (ascii::trim(value).empty()) return std::nullopt;
  return std::string(value);
}

}  // namespace seine
