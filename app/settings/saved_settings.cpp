#include "app/settings/saved_settings.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>

#include "app/settings/flags.hpp"
#include "app/settings/settings_changes.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

constexpr std::size_t most_secrets_named = 5;

SecretNames password_names(const std::vector<Credentials>& credentials) {
  SecretNames names;
  for (const Credentials& of_host : credentials)
    names.insert(std::string(seed_password) + ':' + of_host.host);
  return names;
}

const char* other_source_of(const std::string& secret) {
  if (secret == "token") return " (or SEINE_TOKEN)";
  return secret == "proxy" ? " (or a proxy variable) with a password" : "";
}

// The file has only values that a run has taken, unless someone has changed it.
void apply_saved(const FlagValues& flags, const std::filesystem::path& path, CrawlSettings& settings) try {
  apply_flags(flags, settings);
} catch (const UsageError& error) {
  throw UsageError(printable(path.string()) + ": " + error.what());
}

std::string robots_token_of(FlagValues flags) {
  std::erase_if(flags, [](const auto& flag) { return flag.first != "header" && flag.first != "user-agent"; });
  CrawlSettings settings = default_crawl_settings();
  apply_flags(flags, settings);
  return settings.crawler.reading.robots_token;
}

}  // namespace

std::optional<CrawlSettings> read_saved_settings(const CrawlFolder& folder) {
  const std::filesystem::path path = SettingsFile::path_in(folder);
  const std::optional<SettingsFile> file = SettingsFile::read(path);
  if (!file) return {};
  CrawlSettings settings = default_crawl_settings();
  settings.command = file->command;
  settings.dir = folder.path;
  apply_saved(file->flags, path, settings);
  return settings;
}

SavedSettings::SavedSettings(const CrawlFolder& folder, CrawlSettings& settings)
    : dir_(folder.path),
      path_(SettingsFile::path_in(folder)),
      saved_(SettingsFile::read(path_)),
      current_(merge_settings(settings, saved_.value_or(SettingsFile()))) {
  require_secrets(secrets_of(settings), [&](const std::string& flag) {
    return flag == "token" ? settings.listens() : has_flag(settings, flag);
  });
  for (const auto& [flag, values] : current_.flags) {
    if (has_flag(settings, flag) && !settings.given.contains(flag)) inherited_[flag] = values;
  }
  require_files();
  const std::vector<std::string> given_headers = std::exchange(settings.access.headers, {});
  // Secret headers replace none of the saved ones, and go beside them.
  if (const auto saved = current_.flags.find("header");
      saved != current_.flags.end() && !given_headers.empty() &&
      std::ranges::count(given_headers, saved->second.front()) == 0) {
    inherited_.insert(*saved);
  }
  apply_saved(inherited_, path_, settings);
  settings.access.headers.insert(settings.access.headers.end(), given_headers.begin(), given_headers.end());
  derive_robots_token(settings);
  robots_token_has_changed_ =
      robots_token_of(saved_ ? saved_->flags : FlagValues()) != robots_token_of(current_.flags);
}

void SavedSettings::require_passwords(const std::vector<Credentials>& credentials) const {
  const std::scoped_lock lock(mutex_);
  require_secrets(password_names(credentials), [](const std::string& flag) { return flag == seed_password; });
}

void SavedSettings::require_secrets(const SecretNames& given,
                                    const std::function<bool(const std::string&)>& is_used) const {
  Texts missing;
  std::ranges::copy_if(current_.needs, std::back_inserter(missing), [&](const std::string& name) {
    return !given.contains(name) && is_used(flag_of_secret(name));
  });
  if (missing.empty()) return;
  const bool too_many = missing.size() > most_secrets_named;
  Texts shown;
  std::set<std::string> to_unset;
  for (const std::string& name : missing) {
    if (shown.size() < most_secrets_named) shown.push_back(show_secret(name) + other_source_of(name));
    to_unset.insert(too_many ? flag_of_secret(name) : name);
  }
  if (too_many) shown.push_back(show_count(missing.size() - shown.size()) + " more");
  throw UsageError(
      printable(fmt::format("the crawl in {0} was run with {1}, and seine does not save secrets. Give {2} "
                            "again, or add --unset {3} "
                            "to continue without {2}.",
                            dir_, fmt::join(shown, shown.size() > 2 ? ", " : " and "),
                            missing.size() == 1 ? "it" : "them", fmt::join(to_unset, ","))));
}

void SavedSettings::require_files() const {
  for (const auto& [flag, paths] : inherited_) {
    if (persistence_of(flag) != Persistence::files) continue;
    for (const std::string& path : paths) {
      if (std::error_code missing; std::filesystem::exists(path, missing)) continue;
      throw UsageError(
          printable(fmt::format("the crawl in {0} uses --{1} {2}, but that file does not exist. Give --{1} "
                                "again, or add --unset {1} to continue without it.",
                                dir_, flag, path)));
    }
  }
}

std::string SavedSettings::choose_auth_host(const std::string& auth_host, const std::string& first_seed) {
  std::string& earlier = current_.credentials_for;
  if (!auth_host.empty()) {
    earlier.clear();
    return auth_host;
  }
  if (first_seed.empty() && earlier.empty())
    throw UsageError("there is no seed to tell which host the credentials are for. Add --auth-host HOST.");
  if (first_seed.empty()) return earlier + '/';
  // They may be the old ones beside a new seed, or a new seed's own. A guess would give them to the wrong
  // host.
  const UrlView seed(first_seed);
  if (!earlier.empty() && UrlView(earlier + '/').authority() != seed.authority()) {
    throw UsageError(
        fmt::format("this crawl's credentials were for {}, but the first seed is now on {}. Add --auth-host "
                    "HOST to say which host should receive them.",
                    earlier, seed.origin()));
  }
  earlier = seed.origin();
  return first_seed;
}

void SavedSettings::save(Console& console) {
  const std::scoped_lock lock(mutex_);
  // It was read before this process had the lock.
  if (SettingsFile::read(path_) != saved_)
    throw std::runtime_error(printable(path_.string()) +
                             " was changed while seine was starting. Run the command again.");
  const std::string changes = saved_ ? show_changes(*saved_, current_) : "";
  replace(current_);

  std::vector<std::string> names;
  for (const auto& [flag, values] : inherited_) names.push_back("--" + flag);
  if (!names.empty())
    console.info(fmt::format("Using the settings saved in {}: {}.", path_.string(), fmt::join(names, ", ")));
  if (!changes.empty()) console.info("Changed since the last run: " + changes + '.');
}

void SavedSettings::keep_need_of_passwords(const std::vector<Credentials>& credentials) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(passwords_saved_, credentials.size()) == credentials.size()) return;
  SettingsFile next = current_;
  next.needs.merge(password_names(credentials));
  replace(std::move(next));
}

void SavedSettings::keep_pause(bool paused) {
  const std::scoped_lock lock(mutex_);
  SettingsFile next = current_;
  next.paused = paused;
  replace(std::move(next));
}

bool SavedSettings::paused() const {
  const std::scoped_lock lock(mutex_);
  return current_.paused;
}

void SavedSettings::replace(SettingsFile next) {
  if (next == saved_) return;
  // After a failed write the file has either content, so the next one must not be left out.
  saved_.reset();
  next.write(path_);
  saved_ = current_ = std::move(next);
}

}  // namespace seine
