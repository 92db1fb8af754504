#pragma once

#include <array>
#include <string_view>

namespace seine {

// A set of bytes, built at compile time, that answers with one load.
class ByteSet {
 public:
  constexpr explicit ByteSet(std::string_view members) { add(members); }

  constexpr ByteSet with(std::string_view more) const {
    ByteSet result = *this;
    result.add(more);
    return result;
  }

  constexpr bool has(char c) const { return members_[static_cast<unsigned char>(c)]; }

  // How many bytes at the start of `text` are members.
  constexpr std::size_t span(std::string_view text) const {
    std::size_t length = 0;
    while (length < text.size() && has(text[length])) ++length;
    return length;
  }

  // How many bytes of `text` stand before its first member.
  constexpr std::size_t span_outside(std::string_view text) const {
    std::size_t length = 0;
    while (length < text.size() && !has(text[length])) ++length;
    return length;
  }

 private:
  constexpr void add(std::string_view bytes) {
    for (const char c : bytes) members_[static_cast<unsigned char>(c)] = true;
  }

  std::array<bool, 256> members_{};
};

inline constexpr ByteSet digits_and_lower_case("0123456789abcdefghijklmnopqrstuvwxyz");
inline constexpr ByteSet digits_and_letters = digits_and_lower_case.with("ABCDEFGHIJKLMNOPQRSTUVWXYZ");

}  // namespace seine
