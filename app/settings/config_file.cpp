#include "app/settings/config_file.hpp"

#include <algorithm>
#include <set>

#include "app/settings/flags.hpp"
#include "app/settings/toml_file.hpp"
#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "base/text_file.hpp"

namespace seine {
namespace {

// CLI11's own reader of TOML is not used: its 2.1 keeps escapes as written, which changes a pattern.
toml::table parse_config(const std::string& path) try {
  return toml::parse(read_toml_text(path, "the config file", 1));
} catch (const UnreadableText& error) {
  throw UsageError("--config: " + printable(error.what()));
} catch (const toml::parse_error& error) {
  throw UsageError(
      place_in(path, error.source()) + printable(error.description()) +
      "\nEach line of a TOML file is key = value. Write numbers as 0.5, switches as true or false, lists as "
      "[\"a\", \"b\"],\nother values in quotes, as \"2h\", and patterns in single quotes, as '\\.pdf$'.\n"
      "A key with a colon needs quotes too, as \"example.org:8080\".");
}

// A table stands for a list of NAME=VALUE. A name with dots and no quotes has become tables within tables.
void append_pairs(const std::string& prefix, const toml::table& table, toml::array& pairs) {
  for (const auto& [key, value] : table) {
    const std::string name = prefix + std::string(key.str());
    if (value.is_table()) {
      append_pairs(name + '.', *value.as_table(), pairs);
    } else {
      const std::optional<Texts> texts = value.is_array() ? std::nullopt : typed_values(value);
      if (!texts) throw UsageError(printable(name) + " must have one number, or text in quotes");
      pairs.push_back(name + '=' + texts->front());
    }
  }
}

// As they would be typed after the flag.
Texts arguments(const Flag& flag, const toml::node& value) {
  if (flag.parser.arity == Arity::none) {
    if (!value.is_boolean()) throw UsageError(flag.name + " must be true or false, without quotes");
    return value.as_boolean()->get() ? Texts{"true"} : Texts();
  }
  if (value.is_array() && flag.parser.arity == Arity::one)
    throw UsageError(flag.name + " takes one value, not a list");
  const std::string_view type = flag.parser.type;
  toml::array pairs;
  const bool has_pairs = value.is_table() && type.find('=') != std::string_view::npos;
  if (has_pairs) append_pairs("", *value.as_table(), pairs);
  std::optional<Texts> texts = typed_values(has_pairs ? pairs : value);
  if (!texts) throw UsageError(flag.name + " must be a number, or text in quotes");
  const char* home = type == "FILE" || type == "DIR" ? std::getenv("HOME") : nullptr;
  for (std::string& text : *texts) {
    if (text.find_first_of("\b\f") != std::string::npos)
      throw UsageError(flag.name +
                       R"(: \b and \f are control characters in double quotes. Use single quotes.)");
    if (home != nullptr && text.starts_with("~/")) text.replace(0, 1, home);
  }
  return *texts;
}

void read_table(const std::string& path, const toml::table& table, CrawlSettings& settings,
                std::set<std::string>& names) {
  const std::string command = settings.is_check  ? "check"
                              : settings.is_demo ? "demo"
                                                 : name_of(settings.command);
  const std::vector<Flag> flags = flags_of(settings);
  for (const auto& [key, value] : table) {
    if (value.is_table() && key.str() == command) {
      read_table(path, *value.as_table(), settings, names);
      continue;
    }
    // So one directory's saved settings can serve as another's config file.
    if (key.str() == metadata_table) continue;
    try {
      const std::string name = flag_name(key.str());
      const auto flag = std::ranges::find(flags, name, &Flag::name);
      if (flag == flags.end() || name == "config") {
        throw UsageError("unknown key \"" + printable(key.str()) + "\". The keys are the flags that `seine " +
                         command + " --help` lists.");
      }
      if (!names.insert(name).second) throw UsageError(name + " is given twice");
      // Parsed here too, where the line of a wrong value is known.
      const Texts values = arguments(*flag, value);
      if (settings.given.emplace(name, values).second) flag->parser.set("--" + name, values);
    } catch (const std::runtime_error& error) {
      throw UsageError(place_in(path, key.source()) + error.what());
    }
  }
}

}  // namespace

void read_config_file(const std::string& path, CrawlSettings& settings) {
  std::set<std::string> names;
  read_table(path, parse_config(path), settings, names);
}

}  // namespace seine
