#pragma once

#include <optional>
#include <string_view>

namespace seine {

// The first date in a URL's path and query, as months since January of the year 0.
// It reads 2031/5, 2031-05-17, 17.05.2031, 05-2031, 2031/may, year=2031 with or without month=5,
// and 20310517 or 203105 as the value of a parameter named like a date.
std::optional<int> month_in(std::string_view target);

// Whether it is the English name of a month or a day, or its first three letters or more.
bool is_calendar_word(std::string_view word);

}  // namespace seine
