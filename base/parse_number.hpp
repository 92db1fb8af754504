#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace seine {

// Nothing unless all of `text` is a decimal number that fits. It takes no plus sign and no spaces.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return number;
}

}  // namespace seine
