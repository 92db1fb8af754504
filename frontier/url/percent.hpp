// Percent-escapes: RFC 3986, section 2.1.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/ascii.hpp"

namespace seine::percent {

constexpr std::array<char, 3> escape(char byte) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  const auto value = static_cast<unsigned char>(byte);
  return {'%', digits[value >> 4], digits[value & 15]};
}

inline void append_escape(char byte, std::string& out) { out.append(escape(byte).data(), 3); }

// The byte that the escape at the start of `text` stands for, or -1 if none is there.
constexpr int escaped_byte(std::string_view text) {
  if (text.size() < 3 || text[0] != '%') return -1;
  const int high = ascii::hex_value(text[1]);
  const int low = ascii::hex_value(text[2]);
  return high < 0 || low < 0 ? -1 : high * 16 + low;
}

// Escapes each byte for which `is_plain` is false.
std::string encode(std::string_view text, const auto& is_plain) {
  std::string result;
  for (const char c : text) is_plain(c) ? result.push_back(c) : append_escape(c, result);
  return result;
}

// As the URL standard writes a fragment.
inline std::string encode_fragment(std::string_view text) {
  return encode(text, [](char c) {
    return c > ' ' && c < 0x7F && std::string_view("\"<>`").find(c) == std::string_view::npos;
  });
}

// A "%" that starts no escape stays.
inline std::string decode(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const int byte = escaped_byte(text);
    result += byte < 0 ? text.front() : static_cast<char>(byte);
    text.remove_prefix(byte < 0 ? 1 : 3);
  }
  return result;
}

}  // namespace seine::percent
