#include "storage/time.hpp"

#include <array>
#include <cstdio>
#include <ctime>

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

}  // namespace seine
