#include "base/time.hpp"

#include <array>
#include <cstdio>
#include <ctime>

#include "base/ascii.hpp"
#include "base/parse_number.hpp"

namespace seine {

std::string rfc_3339(Time time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t seconds = second.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  const std::size_t length = std::strftime(text.data(), text.size(), "%FT%T", &parts);
  std::snprintf(&text[length], text.size() - length, ".%03dZ",
                static_cast<int>((time - second).count() / 1000));
  return text.data();
}

std::optional<Time> parse_rfc_3339(std::string_view text) {
  using namespace std::chrono;
  const auto skip = [&](std::string_view marks) {
    const bool found = !text.empty() && marks.find(text.front()) != std::string_view::npos;
    if (found) text.remove_prefix(1);
    return found;
  };
  bool sound = true;
  const auto number = [&](std::size_t digits, unsigned most) {
    const auto value = text.size() >= digits ? parse_number<unsigned>(text.substr(0, digits)) : std::nullopt;
    sound &= value && *value <= most;
    text.remove_prefix(std::min(digits, text.size()));
    return value.value_or(0);
  };
  const year its_year(static_cast<int>(number(4, 9999)));
  const month its_month(skip("-") ? number(2, 12) : 0);
  const year_month_day date(its_year, its_month, day(skip("-") ? number(2, 31) : 0));
  if (!date.ok()) return {};
  Time time = sys_days(date);
  if (skip("Tt ")) {
    time += hours(number(2, 23));
    if (skip(":")) time += minutes(number(2, 59));
    if (skip(":")) time += seconds(number(2, 60));
    if (skip(".")) {
      for (Duration unit = milliseconds(100); !text.empty() && ascii::is_digit(text.front()); unit /= 10)
        time += unit * number(1, 9);
    }
    const int sign = text.starts_with('-') ? -1 : 1;
    if (!skip("Zz") && skip("+-")) {
      time -= sign * hours(number(2, 23));
      if (skip(":") || !text.empty()) time -= sign * minutes(number(2, 59));
    }
  }
  return sound && text.empty() ? std::optional(time) : std::nullopt;
}

}  // namespace seine
