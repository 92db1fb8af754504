#include "app/settings/settings_file.hpp"

#include <sstream>

#include "app/exit.hpp"
#include "app/settings/flag_persistence.hpp"
#include "app/settings/toml_file.hpp"
#include "base/quantities.hpp"
#include "base/text_file.hpp"
#include "crawler/crawl_files.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t settings_format = 1;
constexpr std::size_t most_mebibytes = 16;  // a config file and a command line together, all escaped
constexpr std::array<const char*, 2> file_names = {"settings.toml", "seine-settings.toml"};
constexpr std::string_view first_line =
    "# seine keeps this folder's settings here, and writes this file anew.";
constexpr std::string_view second_line =
    "# To change one, give its flag again. To clear one, give --unset FLAG.";

std::string text_of(const fs::path& path) {
  return read_toml_text(path, "the settings file", most_mebibytes);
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
  if (text.starts_with(first_line) || text.find("\n[" + std::string(kept_table) + ']') != std::string::npos)
    return Owner::seine;
  if (first_line.starts_with(ascii::trim(text))) return Owner::unclear;
  return toml::parse(text).contains(kept_table) ? Owner::seine : Owner::user;
} catch (const toml::parse_error&) {
  return Owner::unclear;
} catch (const UnreadableText&) {
  return Owner::unclear;
}

[[noreturn]] void refuse(const std::string& place, const std::string& fault) {
  throw std::runtime_error(place + printable(fault) +
                           ". Mend the file, or move it away and give all the crawl's flags again");
}

class Reader {
 public:
  explicit Reader(std::string path) : path_(std::move(path)) {}

  SettingsFile read(const toml::table& all) const {
    const toml::table* own = all.get_as<toml::table>(kept_table);
    const std::int64_t format = own == nullptr ? 0 : (*own)["format"].value_or<std::int64_t>(0);
    if (own == nullptr || format < 1) refuse(printable(path_) + ": ", "it does not say which format it has");
    if (format > settings_format) {
      throw std::runtime_error(printable(path_) + " has format " + std::to_string(format) +
                               ": use a newer release");
    }
    SettingsFile file;
    for (const auto& [key, value] : *own) read_own(key, value, file);
    for (const auto& [key, value] : all) {
      if (key.str() != kept_table) read_flag(key, value, file.flags);
    }
    return file;
  }

 private:
  void read_own(const toml::key& key, const toml::node& value, SettingsFile& file) const {
    const std::string text = typed_value(value).value_or("");
    if (key.str() == "command" && (text == "crawl" || text == "serve")) {
      file.command = text == "serve" ? Command::serve : Command::crawl;
    } else if (key.str() == "needs") {
      for (const std::string& name : values_of(key, value)) file.needs.insert(name);
    } else if (key.str() == "credentials-for" && canonical_url(text) == text + '/') {
      file.credentials_for = text;
    } else if (key.str() == "paused" && value.is_boolean()) {
      file.paused = value.as_boolean()->get();
    } else if (key.str() != "format") {
      refuse_key(key);
    }
  }

  void read_flag(const toml::key& key, const toml::node& value, FlagValues& flags) const {
    const std::string flag(key.str());
    const Persistence persistence = persistence_of(flag).value_or(Persistence::one_run);
    if (persistence == Persistence::one_run || persistence == Persistence::secret ||
        value.is_boolean() != (persistence == Persistence::toggle))
      refuse_key(key);
    if (persistence == Persistence::toggle) {
      if (value.as_boolean()->get()) flags[flag] = {"true"};
    } else if (std::vector<std::string> values = values_of(key, value); !values.empty()) {
      flags[flag] = std::move(values);
    }
  }

  std::vector<std::string> values_of(const toml::key& key, const toml::node& value) const {
    std::vector<std::string> values;
    const auto add = [&](const toml::node& item) {
      std::optional<std::string> text = typed_value(item);
      if (!text) refuse_key(key);
      values.push_back(std::move(*text));
    };
    if (const toml::array* list = value.as_array()) {
      for (const toml::node& item : *list) add(item);
    } else {
      add(value);
    }
    return values;
  }

  [[noreturn]] void refuse_key(const toml::key& key) const {
    refuse(place_in(path_, key.source()),
           '"' + std::string(key.str()) + "\" is no setting that seine keeps so");
  }

  std::string path_;
};

template <class Texts>
toml::array array_of(const Texts& texts) {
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
      refuse(printable(path.string()) + ": ", "it cannot be read as TOML with settings");
  }
  throw UsageError("the crawl would overwrite " + printable((folder.path / file_names.back()).string()) +
                   ": move it, or give another --dir");
}

std::optional<SettingsFile> SettingsFile::read(const fs::path& path) try {
  if (!is_taken(path)) return {};
  return Reader(path).read(toml::parse(text_of(path)));
} catch (const toml::parse_error& error) {
  refuse(place_in(path, error.source()), std::string(error.description()));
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
  toml::table own{{"format", settings_format}, {"command", command == Command::serve ? "serve" : "crawl"}};
  if (!needs.empty()) own.insert("needs", array_of(needs));
  if (!credentials_for.empty()) own.insert("credentials-for", credentials_for);
  if (paused) own.insert("paused", true);
  text << "\n[" << kept_table << "]\n" << own << '\n';
  replace_file(path, text.str());
}

}  // namespace seine
