#include "app/settings/config_file.hpp"

#include <CLI/CLI.hpp>
#include <set>

#include "app/exit.hpp"
#include "app/settings/toml_file.hpp"
#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "base/text_file.hpp"

namespace seine {
namespace {

// CLI11's own reader of TOML is not used: its 2.1 keeps escapes as written, which changes a pattern.
toml::table parse(const std::string& path) try {
  return toml::parse(read_toml_text(path, "the config file", 1));
} catch (const UnreadableText& error) {
  throw UsageError("--config: " + printable(error.what()));
} catch (const toml::parse_error& error) {
  throw UsageError(
      place_in(path, error.source()) + printable(error.description()) +
      "\nIn TOML a line is key = value. Write numbers as 0.5, switches as true or false, lists as "
      "[\"a\", \"b\"],\nother values in quotes, as \"2h\", and a pattern in single quotes, as '\\.pdf$'.");
}

// As it would be typed after the flag.
std::string typed(const CLI::Option& option, const std::string& key, const toml::node& value) {
  if (const auto* given = value.as_string()) {
    const std::string& text = given->get();
    if (text.find_first_of("\b\f") != std::string::npos)
      throw UsageError(key +
                       ": in double quotes \\b and \\f are control characters. Put it in single quotes");
    const bool is_path = option.get_type_name() == "FILE" || option.get_type_name() == "DIR";
    const char* home = std::getenv("HOME");
    return is_path && text.starts_with("~/") && home != nullptr ? home + text.substr(1) : text;
  }
  if (auto text = typed_value(value)) return std::move(*text);
  throw UsageError(key + " takes a number or text in quotes");
}

std::vector<std::string> arguments(const CLI::Option& option, const std::string& key,
                                   const toml::node& value) {
  if (option.get_expected_min() == 0 && !option.get_positional()) {
    if (!value.is_boolean()) throw UsageError(key + " is true or false, without quotes");
    return {value.as_boolean()->get() ? "true" : "false"};
  }
  if (!value.is_array()) return {typed(option, key, value)};
  if (option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeLast)
    throw UsageError(key + " takes one value, not a list");
  std::vector<std::string> all;
  for (const toml::node& item : *value.as_array()) all.push_back(typed(option, key, item));
  return all;
}

void apply(CLI::App& command, std::string_view written, const toml::node& value,
           std::set<std::string>& keys) {
  std::string key = ascii::lower(written);
  std::replace(key.begin(), key.end(), '_', '-');
  CLI::Option* option = command.get_option_no_throw(key == "urls" ? "URL" : "--" + key);
  if (option == nullptr || key == "config" || key == "help") {
    throw UsageError("unknown key \"" + printable(written) + "\"; the keys are the flags of seine " +
                     command.get_name());
  }
  if (!keys.insert(key).second) throw UsageError(key + " is given twice");
  const std::vector<std::string> given = arguments(*option, key, value);
  if (option->count() > 0 || given.empty()) return;
  option->add_result(given);
  option->run_callback();
}

void apply_table(CLI::App& command, const std::string& path, const toml::table& table,
                 std::set<std::string>& keys) {
  for (const auto& [key, value] : table) {
    if (value.is_table() && key.str() == command.get_name()) {
      apply_table(command, path, *value.as_table(), keys);
      continue;
    }
    // So one folder's settings can serve as another's config file.
    if (key.str() == kept_table) continue;
    try {
      apply(command, key.str(), value, keys);
    } catch (const std::runtime_error& error) {
      throw UsageError(place_in(path, key.source()) + error.what());
    }
  }
}

}  // namespace

std::set<std::string> apply_config_file(CLI::App& command, const std::string& path) {
  std::set<std::string> keys;
  apply_table(command, path, parse(path), keys);
  return keys;
}

}  // namespace seine
