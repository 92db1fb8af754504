#include "app/settings/kept_settings.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>

#include "app/settings/flag_persistence.hpp"
#include "app/settings/flags.hpp"
#include "app/settings/settings_changes.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

constexpr std::size_t most_secrets_named = 5;

std::string password_name(const Credentials& credentials) {
  return std::string(seed_password) + ':' + credentials.host;
}

const char* other_source_of(const std::string& secret) {
  if (secret == "token") return " (or SEINE_TOKEN)";
  return secret == "proxy" ? " (or a proxy variable) with a password" : "";
}

// The file has only values that a run has taken, unless someone has changed it.
void apply_kept(const FlagValues& flags, const std::filesystem::path& path, CrawlSettings& settings) try {
  apply_flags(flags, settings);
} catch (const UsageError& error) {
  throw UsageError(printable(path.string()) + ": " + error.what());
}

std::string robots_token_of(const FlagValues& flags) {
  CrawlSettings settings = default_crawl_settings();
  if (const auto found = flags.find("header"); found != flags.end()) settings.access.headers = found->second;
  if (const auto found = flags.find("user-agent"); found != flags.end())
    settings.crawler.fetching.user_agent = found->second.back();
  derive_robots_token(settings);
  return settings.crawler.reading.robots_token;
}

}  // namespace

std::optional<CrawlSettings> kept_settings(const CrawlFolder& folder) {
  const std::filesystem::path path = SettingsFile::path_in(folder);
  const std::optional<SettingsFile> file = SettingsFile::read(path);
  if (!file) return {};
  CrawlSettings settings = default_crawl_settings();
  settings.call.command = file->command;
  settings.dir = folder.path;
  apply_kept(file->flags, path, settings);
  return settings;
}

SavedSettings::SavedSettings(const CrawlFolder& folder, CrawlSettings& settings)
    : folder_(folder),
      path_(SettingsFile::path_in(folder)),
      saved_(SettingsFile::read(path_)),
      current_(changed_by(settings, saved_.value_or(SettingsFile()))) {
  require_secrets(settings);
  const Call& call = settings.call;
  for (const auto& [flag, values] : current_.flags) {
    if (call.flags.contains(flag) && !call.given.contains(flag)) inherited_[flag] = values;
  }
  require_files();
  const std::vector<std::string> given_headers = std::exchange(settings.access.headers, {});
  // Secret headers replace none of the kept ones, and go beside them.
  if (const auto kept = current_.flags.find("header");
      kept != current_.flags.end() && !given_headers.empty() &&
      std::ranges::count(given_headers, kept->second.front()) == 0) {
    inherited_.insert(*kept);
  }
  apply_kept(inherited_, path_, settings);
  settings.access.headers.insert(settings.access.headers.end(), given_headers.begin(), given_headers.end());
  derive_robots_token(settings);
  robots_token_has_changed_ =
      robots_token_of(saved_ ? saved_->flags : FlagValues()) != robots_token_of(current_.flags);
}

void SavedSettings::require_secrets(const CrawlSettings& settings) const {
  const SecretNames given = secrets_of(settings);
  std::vector<std::string> missing;
  for (const std::string& name : current_.needs) {
    const bool is_used =
        name == "token" ? settings.listens() : settings.call.flags.contains(flag_of_secret(name));
    if (is_used && !given.contains(name)) missing.push_back(name);
  }
  if (!missing.empty()) refuse_without(missing);
}

void SavedSettings::require_passwords(const std::vector<Credentials>& credentials) const {
  SecretNames given;
  for (const Credentials& of_host : credentials) given.insert(password_name(of_host));
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> missing;
  for (const std::string& name : current_.needs) {
    if (flag_of_secret(name) == seed_password && !given.contains(name)) missing.push_back(name);
  }
  if (!missing.empty()) refuse_without(missing);
}

void SavedSettings::refuse_without(const std::vector<std::string>& secrets) const {
  const bool too_many = secrets.size() > most_secrets_named;
  std::vector<std::string> shown;
  std::set<std::string> to_unset;
  for (const std::string& name : secrets) {
    if (shown.size() < most_secrets_named) shown.push_back(show_secret(name) + other_source_of(name));
    to_unset.insert(too_many ? flag_of_secret(name) : name);
  }
  if (too_many) shown.push_back(show_count(secrets.size() - shown.size()) + " more");
  throw UsageError(
      printable(fmt::format("the crawl in {0} has used {1}, and its folder keeps no secrets. Give {2} again, "
                            "or go on without {2}: add "
                            "--unset {3}",
                            folder_.path.string(), fmt::join(shown, shown.size() > 2 ? ", " : " and "),
                            secrets.size() == 1 ? "it" : "them", fmt::join(to_unset, ","))));
}

void SavedSettings::require_files() const {
  for (const auto& [flag, paths] : inherited_) {
    if (persistence_of(flag) != Persistence::files) continue;
    for (const std::string& path : paths) {
      if (std::error_code missing; std::filesystem::exists(path, missing)) continue;
      throw UsageError(
          printable(fmt::format("the crawl in {0} has --{1} {2}, and there is no such file. Give --{1} "
                                "again, or go on without it: add "
                                "--unset {1}",
                                folder_.path.string(), flag, path)));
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
    throw UsageError("say with --auth-host which host the credentials are for");
  if (first_seed.empty()) return earlier + '/';
  // They may be the old ones beside a new seed, or a new seed's own. A guess would give them to the wrong
  // host.
  const UrlView seed(first_seed);
  if (!earlier.empty() && UrlView(earlier + '/').authority() != seed.authority()) {
    throw UsageError(
        fmt::format("this crawl's credentials were for {}, and its first seed is now on {}. Say with "
                    "--auth-host which host they are for",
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
                             " has changed since this run began: run the command again");
  const std::string changes = saved_ ? show_changes(*saved_, current_) : "";
  replace(current_);

  std::vector<std::string> names;
  for (const auto& [flag, values] : inherited_) names.push_back("--" + flag);
  if (!names.empty()) console.info(fmt::format("Kept in {}: {}.", path_.string(), fmt::join(names, ", ")));
  if (!changes.empty()) console.info("Changed since the last run: " + changes + '.');
}

void SavedSettings::keep_need_of_passwords(const std::vector<Credentials>& credentials) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(passwords_kept_, credentials.size()) == credentials.size()) return;
  SettingsFile next = current_;
  for (const Credentials& of_host : credentials) next.needs.insert(password_name(of_host));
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
