#include "app/settings/toml_file.hpp"

#include <spdlog/fmt/fmt.h>

#include "base/quantities.hpp"
#include "base/text_file.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

// TOML has only Unicode text, and a path or a pattern may have any bytes: { escaped = 'caf%E9' }
constexpr std::string_view escaped_key = "escaped";

std::optional<std::string> typed_value(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return fmt::to_string(number->get());
  if (const auto* number = value.as_floating_point()) return fmt::to_string(number->get());
  const auto* escaped = value.is_table() ? value.as_table()->get_as<std::string>(escaped_key) : nullptr;
  return escaped != nullptr ? std::optional(percent::decode(escaped->get())) : std::nullopt;
}

}  // namespace

std::string read_toml_text(const std::string& path, const std::string& role, std::size_t most_mebibytes) {
  TextFile lines(path, role);
  std::string text;
  while (const auto line = lines.take_line()) {
    text.append(*line).push_back('\n');
    if (text.size() > most_mebibytes << 20)
      throw UnreadableText(fmt::format("{} is longer than {} MiB", path, most_mebibytes));
  }
  return text;
}

std::string place_in(const std::string& path, const toml::source_region& source) {
  return printable(path) + ", line " + std::to_string(source.begin.line) + ": ";
}

std::optional<std::vector<std::string>> typed_values(const toml::node& value) {
  std::vector<std::string> texts;
  for (const toml::node& item : value.is_array() ? *value.as_array() : toml::array{value}) {
    std::optional<std::string> text = typed_value(item);
    if (!text) return {};
    texts.push_back(std::move(*text));
  }
  return texts;
}

void append_typed_value(const std::string& text, toml::array& values) {
  if (printable(text) == text) return values.push_back(text);
  const std::string escaped = percent::encode(text, [](char c) { return c >= ' ' && c <= '~' && c != '%'; });
  toml::table value{{escaped_key, escaped}};
  value.is_inline(true);
  values.push_back(std::move(value));
}

}  // namespace seine
