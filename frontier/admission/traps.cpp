#include "frontier/admission/traps.hpp"

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>

#include "frontier/admission/url_date.hpp"
#include "frontier/ascii.hpp"

namespace seine {
namespace {

constexpr std::uint32_t dates_before_judging = 12;
constexpr int first_year_of_the_web = 1990;
constexpr std::uint32_t longest_calendar_run = 500;
constexpr std::uint32_t deepest_sitemap = 5;

bool over(std::size_t count, std::uint32_t limit) { return limit != 0 && count > limit; }

// An algorithm inlines this, and not a pointer to a function.
constexpr auto is_digit = [](char c) { return ascii::is_digit(c); };

bool is_number(std::string_view text) { return std::all_of(text.begin(), text.end(), is_digit); }

struct Repeats {
  std::size_t most = 0;     // of one piece
  std::size_t surplus = 0;  // pieces that equal an earlier one
};

Repeats count_repeats(std::string_view text, char separator) {
  boost::container::small_vector<std::string_view, 32> pieces;
  while (!text.empty()) {
    const std::string_view piece = ascii::take_until(text, separator);
    if (!is_number(piece)) pieces.push_back(piece);
  }
  std::sort(pieces.begin(), pieces.end());
  Repeats repeats;
  std::size_t same = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    same = i > 0 && pieces[i] == pieces[i - 1] ? same + 1 : 1;
    repeats.most = std::max(repeats.most, same);
    repeats.surplus += same > 1 ? 1 : 0;
  }
  return repeats;
}

bool repeats_itself(UrlView link, std::uint32_t limit) {
  // Nearly every URL has too few pieces to be worth cutting up.
  std::size_t separators = 0;
  for (const char c : link.target()) separators += c == '/' || c == '&' ? 1 : 0;
  if (!over(separators, limit)) return false;

  const auto too_many = [&](std::string_view text, char separator) {
    if (!over(std::count(text.begin(), text.end(), separator) + 1, limit)) return false;
    const Repeats repeats = count_repeats(text, separator);
    return over(repeats.most, limit) || over(repeats.surplus, limit + limit / 2);
  };
  return too_many(link.path().substr(1), '/') || too_many(link.query(), '&');
}

bool lengthens(UrlView link, UrlView page) {
  if (link.text().size() <= page.text().size()) return false;
  if (link.authority() != page.authority()) return link.authority().ends_with(page.authority());
  return link.target().starts_with(page.target()) || link.path() == page.path();
}

// A minus sign before a number is part of it, so that a run does not end at zero.
bool differs_only_in_numbers(std::string_view a, std::string_view b) {
  const auto skip_number = [](std::string_view& text) {
    const bool negative = text.size() > 1 && text[0] == '-' && ascii::is_digit(text[1]);
    const auto end = std::find_if_not(text.begin() + (negative ? 1 : 0), text.end(), is_digit);
    const bool found = end != text.begin();
    text.remove_prefix(end - text.begin());
    return found;
  };
  std::size_t same = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  while (same > 0 && (is_digit(a[same - 1]) || a[same - 1] == '-')) --same;
  a.remove_prefix(same);
  b.remove_prefix(same);
  while (!a.empty() && !b.empty()) {
    const bool number = skip_number(a);
    if (skip_number(b) != number) return false;
    if (number) continue;
    if (a.front() != b.front()) return false;
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return a.empty() && b.empty();
}

bool speaks_of_a_calendar(UrlView link) {
  constexpr std::array<std::string_view, 10> words = {
      "calendar", "/cal/", "/cal?", "year=", "month=", "week=", "day=", "date=", "/month/", "/week/"};
  const std::string target = ascii::lower(link.target());
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return target.find(word) != std::string::npos; });
}

}  // namespace

TrapJudge::TrapJudge(const TrapLimits& limits, int this_year, UrlView page, const Trail& trail)
    : limits_(limits),
      this_year_(this_year),
      page_(page),
      trail_(trail),
      page_month_(month_in(page.target())) {}

std::optional<Trap> TrapJudge::judge(UrlView link, LinkKind kind, Trail& next) const {
  next = {};
  if (kind == LinkKind::redirect || kind == LinkKind::sitemap) {
    // A hop does not end a streak, or a trap could start afresh with every redirect.
    next = trail_;
    ++next.hops;
    if (kind == LinkKind::sitemap && next.hops > deepest_sitemap + 1) return Trap::sitemaps;
    if (kind == LinkKind::redirect && over(next.hops, limits_.redirects)) return Trap::redirects;
  }
  if (repeats_itself(link, limits_.repeats)) return Trap::repeats;

  const bool numbered = differs_only_in_numbers(link.target(), page_.target());
  if (numbered) next.run = trail_.run + 1;
  if (over(next.run, limits_.run)) return Trap::run;

  if (lengthens(link, page_)) next.growth = trail_.growth + 1;
  if (over(next.growth, limits_.growth)) return Trap::growth;

  if (limits_.years_ahead == 0) return {};
  if (const auto month = page_month_ ? month_in(link.target()) : std::nullopt) {
    next.dates = trail_.dates + 1;
    if (next.dates > dates_before_judging && leaves_the_present(*month)) return Trap::calendar;
  } else if (next.run > longest_calendar_run && speaks_of_a_calendar(link)) {
    return Trap::calendar;
  }
  return {};
}

bool TrapJudge::leaves_the_present(int month) const {
  const int year = month / 12;
  if (year > this_year_ + static_cast<int>(limits_.years_ahead)) return month > page_month_;
  return year < first_year_of_the_web && month < page_month_;
}

}  // namespace seine
