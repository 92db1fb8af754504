#include "app/settings/settings_file.hpp"

#include <sstream>

#include "app/settings/flags.hpp"
#include "app/settings/toml_file.hpp"
#include "base/quantities.hpp"
#include "base/text_file.hpp"
#include "crawler/crawl_files.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t settings_format = 1;
constexpr std::size_t settings_mebibytes = 16;  // a config file and a command line together, all escaped
constexpr std::array<const char*, 2> file_names = {"settings.toml", "seine-settings.toml"};
constexpr std::string_view first_line = "# The saved settings of this crawl. seine rewrites this file.";
constexpr std::string_view second_line =
    "# To change a setting, give its flag again. To remove one, use --unset FLAG.";

std::string text_of(const fs::path& path) {
  return read_toml_text(path, "the settings file", settings_mebibytes);
}

bool is_taken(const fs::path& path) {
  std::error_code missing;
  return fs::exists(fs::symlink_status(path, missing));
}

enum class Owner : std::uint8_t { nobody, seine, user, unclear };

// Either end of the file tells that it is seine's, so damage to the other is noticed.
Owner owner_of(const fs::path& path) try {
  if (!is_taken(path)) return Owner::nobody;
  if (std::error_code dangling; !fs::is_regular_file(path, dangling)) return Owner::user;
  const std::string text = text_of(path);
  if (text.starts_with(first_line) ||
      text.find("\n[" + std::string(metadata_table) + ']') != std::string::npos)
    return Owner::seine;
  if (first_line.starts_with(ascii::trim(text))) return Owner::unclear;
  return toml::parse(text).contains(metadata_table) ? Owner::seine : Owner::user;
} catch (const toml::parse_error&) {
  return Owner::unclear;
} catch (const UnreadableText&) {
  return Owner::unclear;
}

[[noreturn]] void refuse(const std::string& place, std::string_view fault) {
  throw std::runtime_error(place + printable(fault) +
                           ". Fix the file, or remove it and give all of the crawl's flags again.");
}

// This and the next return false for what seine does not write.
bool read_metadata(std::string_view key, const toml::node& value, SettingsFile& file) {
  const std::string text = value.value_or("");
  if (key == "command" && (text == "crawl" || text == "serve")) {
    file.command = text == "serve" ? Command::serve : Command::crawl;
  } else if (const auto names = typed_values(value); key == "needs" && names) {
    file.needs.insert(names->begin(), names->end());
  } else if (key == "credentials-for" && canonical_url(text) == text + '/') {
    file.credentials_for = text;
  } else if (key == "paused" && value.is_boolean()) {
    file.paused = value.as_boolean()->get();
  } else {
    return key == "format";
  }
  return true;
}

bool read_flag(std::string_view key, const toml::node& value, SettingsFile& file) {
  const Persistence persistence = persistence_of(key).value_or(Persistence::one_run);
  if (persistence == Persistence::one_run || persistence == Persistence::secret) return key == metadata_table;
  if (persistence == Persistence::toggle) {
    if (value.value_or(false)) file.flags[std::string(key)] = {"true"};
    return value.is_boolean();
  }
  const std::optional<Texts> values = typed_values(value);
  if (values && !values->empty()) file.flags[std::string(key)] = *values;
  return values.has_value();
}

toml::array array_of(const auto& texts) {
  toml::array values;
  for (const std::string& text : texts) append_typed_value(text, values);
  return values;
}

}  // namespace

fs::path SettingsFile::path_in(const CrawlFolder& folder) {
  for (const char* name : file_names) {
    if (owner_of(folder.path / name) == Owner::seine) return folder.path / name;
  }
  for (const char* name : file_names) {
    fs::path path = folder.path / name;
    const Owner owner = owner_of(path);
    if (owner == Owner::nobody) return path;
    // To pass it over might drop the crawl's settings in silence.
    if (owner == Owner::unclear && is_taken(folder.state()))
      refuse(printable(path.string()) + ": ", "this is not a valid settings file");
  }
  throw UsageError("the crawl would overwrite " + printable((folder.path / file_names.back()).string()) +
                   ". Move that file, or use another --dir.");
}

std::optional<SettingsFile> SettingsFile::read(const fs::path& path) try {
  if (!is_taken(path)) return {};
  const toml::table all = toml::parse(text_of(path));
  const auto format = all[metadata_table]["format"].value_or<std::int64_t>(0);
  if (format < 1) refuse(printable(path.string()) + ": ", "the format number is missing");
  if (format > settings_format)
    throw std::runtime_error(printable(path.string()) + " needs a newer release of seine. Please upgrade.");
  SettingsFile file;
  const auto read_all = [&](const toml::table& table, auto read_one) {
    for (const auto& [key, value] : table) {
      if (!read_one(key.str(), value, file))
        refuse(place_in(path, key.source()),
               '"' + std::string(key.str()) + "\" is not a valid saved setting");
    }
  };
  read_all(*all[metadata_table].as_table(), read_metadata);
  read_all(all, read_flag);
  return file;
} catch (const toml::parse_error& error) {
  refuse(place_in(path, error.source()), error.description());
}

void SettingsFile::write(const fs::path& path) const {
  std::ostringstream text;
  text << first_line << '\n' << second_line << '\n';
  for (const auto& [flag, values] : flags) {
    const toml::array list = array_of(values);
    text << flag << " = ";
    if (persistence_of(flag) == Persistence::toggle) {
      text << "true";
    } else {
      text << toml::toml_formatter(list.size() == 1 ? list.front() : list);
    }
    text << '\n';
  }
  toml::table own{{"format", settings_format}, {"command", name_of(command)}};
  if (!needs.empty()) own.insert("needs", array_of(needs));
  if (!credentials_for.empty()) own.insert("credentials-for", credentials_for);
  if (paused) own.insert("paused", true);
  text << "\n[" << metadata_table << "]\n" << own << '\n';
  replace_file(path, text.str());
}

}  // namespace seine
