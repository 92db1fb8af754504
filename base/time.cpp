#include "base/time.hpp"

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

std::optional<Time> parse_rfc_3339(const std::string& text) {
  std::tm parts{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  int milliseconds = 0;
  if (rest == nullptr || (*rest != 'Z' && std::sscanf(rest, ".%3d", &milliseconds) != 1)) return {};
  return Time(std::chrono::seconds(timegm(&parts)) + std::chrono::milliseconds(milliseconds));
}

}  // namespace seine
