#include "crawler/fetch/framing.hpp"

#include <charconv>

#include "base/ascii.hpp"
#include "crawler/parse/http_head.hpp"

namespace seine {

Framing framing_of(int status, std::span<const std::string> lines) {
  if (!has_body(status)) return {.length = 0};
  Framing framing;
  for (const std::string& line : lines) {
    auto [name, values] = split_field(line);
    const bool is_length = ascii::same(name, "Content-Length");
    if (!is_length && !ascii::same(name, "Transfer-Encoding")) continue;
    framing.transfer_encoding |= !is_length;
    while (!values.empty()) {
      const std::string_view value = ascii::trim(ascii::take_until(values, ','));
      std::uint64_t length = 0;
      if (!is_length) {
        framing.chunked |= ascii::same(value, "chunked");
      } else if (const auto [end, error] = std::from_chars(value.begin(), value.end(), length);
                 error == std::errc() && end == value.end()) {
        framing.conflicting |= framing.length.value_or(length) != length;
        framing.length = length;
      }
    }
  }
  return framing.chunked ? Framing{.chunked = true, .transfer_encoding = true} : framing;
}

}  // namespace seine
