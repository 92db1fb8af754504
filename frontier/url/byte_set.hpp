// Quick tests on every byte of a short text.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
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

  constexpr ByteSet with_non_ascii() const {
    ByteSet result = *this;
    for (std::size_t byte = 0x80; byte < members_.size(); ++byte) result.members_[byte] = true;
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

inline constexpr ByteSet white_space(" \t\n\f\r");

// Whether `test` holds for a byte of `text`. It is called with one signed char or with a vector of 16, so it
// joins its comparisons with "|". A byte beyond ASCII is negative.
template <typename Test>
bool any_byte(std::string_view text, Test test) {
  using Vector = signed char __attribute__((vector_size(16)));
  if (text.size() < sizeof(Vector)) {
    int found = 0;
    for (const char c : text) found |= test(static_cast<signed char>(c));
    return found != 0;
  }
  const auto test_at = [&](std::size_t offset) {
    Vector bytes;
    std::memcpy(&bytes, text.data() + offset, sizeof bytes);
    return test(bytes);
  };
  const std::size_t last = text.size() - sizeof(Vector);
  auto found = test_at(last);
  for (std::size_t offset = 0; offset < last; offset += sizeof(Vector)) found |= test_at(offset);
  std::array<std::uint64_t, 2> halves{};
  std::memcpy(halves.data(), &found, sizeof halves);
  return (halves[0] | halves[1]) != 0;
}

inline bool is_ascii(std::string_view text) {
  return !any_byte(text, [](auto byte) { return byte < 0; });
}

}  // namespace seine
