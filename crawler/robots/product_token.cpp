#include "crawler/robots/product_token.hpp"

#include <algorithm>

#include "base/ascii.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine {
namespace {

// The products that browsers list, most of them in order to pass for one another.
constexpr std::string_view browser_products[] = {
    "AppleWebKit", "Brave",     "Chrome",         "Chromium", "CriOS",          "Edg",     "EdgA",
    "Edge",        "EdgiOS",    "Firefox",        "FxiOS",    "HeadlessChrome", "Gecko",   "KHTML",
    "like",        "Konqueror", "Mobile",         "Mozilla",  "MSIE",           "Opera",   "OPR",
    "Presto",      "Safari",    "SamsungBrowser", "Trident",  "Ubuntu",         "Version", "Vivaldi",
    "YaBrowser",   "Windows",   "compatible"};

// The token that `text` begins with, if it may be a crawler's name.
std::string_view crawler_at(std::string_view text) {
  const std::string_view token = leading_token(text);
  const auto is_token = [&](std::string_view product) { return ascii::same(token, product); };
  if (text.substr(token.size()).starts_with("://") || std::ranges::any_of(browser_products, is_token))
    return {};
  return std::ranges::any_of(token, ascii::is_letter) ? token : std::string_view();
}

// By custom, a crawler that begins as a browser does gives its name after "compatible;".
std::string_view crawler_in_comment(std::string_view agent) {
  constexpr std::string_view mark = "compatible";
  const std::size_t at = ascii::lower(agent).find(mark);
  if (at == std::string::npos) return {};
  const std::size_t name = agent.find_first_not_of(";, \t", at + mark.size());
  return name == std::string_view::npos ? std::string_view() : crawler_at(agent.substr(name));
}

// Others give it in the comment, just before their address.
std::string_view crawler_before_address(std::string_view agent) {
  const std::size_t end = agent.rfind(';', agent.find("+http"));
  if (agent.find("+http") == std::string_view::npos || end == std::string_view::npos || end == 0) return {};
  const std::size_t start = agent.find_last_of("(;", end - 1);
  const bool is_first = start != std::string_view::npos && agent[start] == '(';
  return is_first ? crawler_at(ascii::trim(agent.substr(start + 1))) : std::string_view();
}

// RFC 9110, section 10.1.5: products stand between spaces, and comments in brackets that may nest.
std::string_view crawler_among_products(std::string_view agent) {
  int depth = 0;
  bool at_start = true;
  for (std::size_t i = 0; i < agent.size(); ++i) {
    const char c = agent[i];
    if (c == '(' || c == '[') ++depth;
    if (at_start && depth == 0) {
      if (const std::string_view name = crawler_at(agent.substr(i)); !name.empty()) return name;
    }
    if ((c == ')' || c == ']') && depth > 0) --depth;
    at_start = ascii::is_space(c) || c == ')';
  }
  return {};
}

}  // namespace

// RFC 9309, section 2.2.1, and digits, which many crawlers have in their names.
std::string_view leading_token(std::string_view text) {
  static constexpr ByteSet token_bytes = digits_and_letters.with("-_");
  return text.substr(0, token_bytes.span(text));
}

std::string_view product_token(std::string_view user_agent) {
  for (const auto find : {crawler_at, crawler_in_comment, crawler_among_products, crawler_before_address}) {
    if (const std::string_view name = find(ascii::trim(user_agent)); !name.empty()) return name;
  }
  return program_token;
}

}  // namespace seine
