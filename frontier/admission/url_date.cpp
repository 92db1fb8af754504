#include "frontier/admission/url_date.hpp"

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <charconv>
#include <initializer_list>

#include "base/ascii.hpp"

namespace seine {
namespace {

constexpr std::array<std::string_view, 12> month_names = {"january",   "february", "march",    "april",
                                                          "may",       "june",     "july",     "august",
                                                          "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> day_names = {"monday", "tuesday",  "wednesday", "thursday",
                                                       "friday", "saturday", "sunday"};

// A run of digits or of letters, and the character before it.
struct Token {
  char before = 0;
  std::string_view text;

  // Its value, if it is a number of `fewest` to `most` digits; else 0.
  int number(std::size_t fewest, std::size_t most) const {
    int value = 0;
    if (text.size() >= fewest && text.size() <= most) std::from_chars(text.begin(), text.end(), value);
    return value;
  }
  bool is_one_of(std::initializer_list<std::string_view> words) const {
    return std::any_of(words.begin(), words.end(), [&](auto word) { return ascii::same(text, word); });
  }
  bool joined() const { return before == '-' || before == '/' || before == '.' || before == '_'; }
};
using Tokens = boost::container::small_vector<Token, 32>;

Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  for (auto at = text.begin(); at != text.end();) {
    const auto end =
        std::find_if_not(at, text.end(), ascii::is_digit(*at) ? ascii::is_digit : ascii::is_letter);
    if (end != at) tokens.push_back({at == text.begin() ? '\0' : at[-1], {at, end}});
    at = end == at ? at + 1 : end;
  }
  return tokens;
}

int year_of(const Token& token) {
  const int year = token.number(4, 4);
  return year >= 1000 ? year : 0;
}

// 1 to 12, or 0.
int month_of(const Token& token) {
  for (int i = 0; i < 12 && token.text.size() >= 3; ++i) {
    if (ascii::starts_with(month_names[i], token.text)) return i + 1;
  }
  const int month = token.number(1, 2);
  return month <= 12 ? month : 0;
}

int months(int year, int month) { return year * 12 + std::max(month, 1) - 1; }

std::optional<int> month_in_parameters(const Tokens& tokens) {
  int year = 0;
  int month = 0;
  bool named_in_full = false;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const Token& name = tokens[i - 1];
    const Token& value = tokens[i];
    if (value.before != '=') continue;
    if (name.is_one_of({"year", "yr", "y"})) year = year_of(value);
    if (name.is_one_of({"month", "mon", "mo", "m"})) month = month_of(value);
    named_in_full |= name.is_one_of({"year"});
    if (name.is_one_of({"date", "day", "d", "month", "m", "ym"})) {
      const int packed = value.number(6, 6) + value.number(8, 8) / 100;
      if (packed >= 100000 && packed % 100 >= 1 && packed % 100 <= 12)
        return months(packed / 100, packed % 100);
    }
  }
  if (year != 0 && (month != 0 || named_in_full)) return months(year, month);
  return {};
}

}  // namespace

bool is_calendar_word(std::string_view word) {
  // For each first letter, a bit for each third one. It rules out nearly every word of a page.
  static constexpr auto thirds = [] {
    std::array<std::uint32_t, 32> bits{};
    for (const std::string_view name : month_names) bits[name[0] & 31] |= 1U << (name[2] & 31);
    for (const std::string_view name : day_names) bits[name[0] & 31] |= 1U << (name[2] & 31);
    return bits;
  }();
  if (word.size() < 3 || (thirds[word[0] & 31] >> (word[2] & 31) & 1) == 0) return false;
  const auto begins = [&](std::string_view name) { return ascii::starts_with(name, word); };
  return std::ranges::any_of(month_names, begins) || std::ranges::any_of(day_names, begins);
}

std::optional<int> month_in(std::string_view target) {
  const Tokens tokens = tokens_of(target);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const int year = year_of(tokens[i]);
    if (year == 0) continue;
    if (i + 1 < tokens.size() && tokens[i + 1].joined()) {
      if (const int month = month_of(tokens[i + 1])) return months(year, month);
    }
    // A month before the year, in either order with a day. "/7/2031" is more likely page 2031 of book 7.
    if (i == 0 || !tokens[i].joined()) continue;
    const bool three_parts =
        i > 1 && tokens[i - 1].before == tokens[i].before && tokens[i - 2].number(1, 2) != 0;
    if (tokens[i].before == '/' && !three_parts) continue;
    if (const int month = month_of(tokens[i - 1])) return months(year, month);
    if (const int month = three_parts ? month_of(tokens[i - 2]) : 0) return months(year, month);
  }
  return month_in_parameters(tokens);
}

}  // namespace seine
