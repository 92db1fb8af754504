#include "base/quantities.hpp"

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <optional>

#include "base/ascii.hpp"
#include "base/usage_error.hpp"

namespace seine {
namespace {

struct Unit {
  std::string_view name;
  long double factor;
};

// A number that is not negative, then one of `units`. A long double holds every 64-bit count exactly.
std::optional<long double> scaled(std::string_view typed, std::initializer_list<Unit> units) {
  std::string text(ascii::trim(typed));
  std::erase(text, '_');
  long double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number) || number < 0) return {};
  for (const Unit& unit : units) {
    if (ascii::same(ascii::trim(end), unit.name)) return number * unit.factor;
  }
  return {};
}

// Without the marks between groups of three digits, as in "5,000,000", "5 000 000" and "5.000.000". Shares
// and times have no such groups: there "1,500" is as likely one and a half.
std::string ungrouped(std::string_view typed) {
  static const RE2 grouped(
      R"(\s*([1-9]\d{0,2}(?:(?:[,' \x{A0}\x{202F}\x{2019}]\d{3})+|(?:\.\d{3}){2,}))(\s*[a-zA-Z]*\s*))");
  std::string text(typed);
  std::string number;
  std::string unit;
  if (!RE2::FullMatch(text, grouped, &number, &unit)) return text;
  std::erase_if(number, [](char c) { return !ascii::is_digit(c); });
  return number + unit;
}

// "5.000" is five to some people, and five thousand to others.
void refuse_ambiguous_dot(std::string_view flag, std::string_view text) {
  static const RE2 ambiguous(R"(\s*[1-9]\d{0,2}\.\d{3}\s*)");
  if (RE2::FullMatch(std::string(text), ambiguous))
    refuse_flag(flag, text, "clear: write it without the dot");
}

constexpr long double largest_count = 9e18L;

}  // namespace

void refuse_flag(std::string_view flag, std::string_view text, std::string_view wanted) {
  throw UsageError(fmt::format("{}: \"{}\" is not {}", flag, printable(text), wanted));
}

std::uint64_t parse_count(std::string_view flag, std::string_view text) {
  refuse_ambiguous_dot(flag, text);
  const auto count =
      scaled(ungrouped(text), {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"b", 1e9}, {"t", 1e12}});
  if (!count || *count > largest_count || std::abs(*count - std::round(*count)) > 1e-3) {
    refuse_flag(flag, text, "a count, such as 2500, 10M or 2e9");
  }
  return static_cast<std::uint64_t>(std::round(*count));
}

std::uint64_t parse_bytes(std::string_view flag, std::string_view text) {
  refuse_ambiguous_dot(flag, text);
  const std::string lower = ascii::lower(ascii::trim(ungrouped(text)));
  std::string_view bare = lower;
  if (bare.ends_with('b')) bare.remove_suffix(bare.ends_with("ib") ? 2 : 1);
  const auto bytes = scaled(bare, {{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}});
  if (!bytes || *bytes > largest_count) refuse_flag(flag, text, "a size, such as 4096, 64K, 512M or 2G");
  return static_cast<std::uint64_t>(*bytes);
}

double parse_share(std::string_view flag, std::string_view text) {
  std::string_view rest = text;
  const auto above = scaled(ascii::take_until(rest, '/'), {{"", 1}, {"%", 0.01L}});
  const auto below = text.find('/') == std::string_view::npos ? 1.0L : scaled(rest, {{"", 1}});
  if (!above || !below || *below == 0) refuse_flag(flag, text, "a share, such as 0.01, 1e-6, 1% or 1/64");
  return static_cast<double>(*above / *below);
}

std::chrono::microseconds parse_duration(std::string_view flag, std::string_view text) {
  const auto seconds = scaled(
      text,
      {{"", 1}, {"ms", 1e-3L}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}});
  if (!seconds || *seconds > 100 * 365 * 86400.0) {
    refuse_flag(
        flag, text,
        seconds ? "a duration of at most 100 years" : "a duration, such as 0.5 (seconds), 15m, 12h or 7d");
  }
  return std::chrono::microseconds(std::llround(*seconds * 1e6L));
}

std::string show_count(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string show_counted(std::uint64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", show_count(count), one)
                      : fmt::format("{} {}", show_count(count), many);
}

std::string show_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  const char* unit = "KMGTPE";
  for (; size >= 1024; size /= 1024) ++unit;
  return fmt::format("{:.1f} {}iB", size, *unit);
}

std::string show_duration(std::chrono::microseconds duration) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(duration).count();
  if (seconds < 60) return fmt::format("{:.1f} s", std::chrono::duration<double>(duration).count());
  if (seconds % 3600 == 0) return fmt::format("{} h", seconds / 3600);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

std::string printable(std::string_view text) {
  std::string result;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t next = 0; next < text.size();) {
    const std::size_t start = next;
    UChar32 c = 0;
    U8_NEXT(bytes, next, text.size(), c);  // NOLINT(bugprone-*): ICU's macro
    const bool reorders = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    if (c < 0x20 || (c >= 0x7F && c < 0xA0) || reorders) {
      for (std::size_t i = start; i < next; ++i) result += fmt::format("\\x{:02X}", bytes[i]);
    } else {
      result += text.substr(start, next - start);
    }
  }
  return result;
}

}  // namespace seine
