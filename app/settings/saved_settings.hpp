// The settings that a crawl directory saves from run to run.
#pragma once

#include <mutex>
#include <optional>

#include "app/settings/settings.hpp"
#include "app/settings/settings_file.hpp"
#include "crawler/crawl_files.hpp"

namespace seine {

// What a run that gave only --dir would have; `command` says whether the last one was `crawl` or
// `serve`. It asks for no secret, opens no file that the settings name, and prints nothing. Nothing if the
// directory has none. Throws std::runtime_error if their file is damaged.
std::optional<CrawlSettings> read_saved_settings(const CrawlFolder&);

// Those settings, for the length of one run.
class SavedSettings {
 public:
  // Completes `settings`, which are the command's, with the directory's. It writes nothing. Throws UsageError
  // if the two do not go together, or a secret or a file that the crawl needs is missing.
  SavedSettings(const CrawlFolder&, CrawlSettings& settings);

  // Whether the last run read robots.txt for another crawler than this one does.
  bool robots_token_has_changed() const { return robots_token_has_changed_; }

  // The URL of the host that gets the run's credentials: --auth-host, or else the first seed, which is empty
  // if there is none, or else the one that had them before. Throws UsageError if that leaves a doubt.
  std::string choose_auth_host(const std::string& auth_host, const std::string& first_seed);
  // Throws UsageError if an earlier seed had a password for a host that has none among these.
  void require_passwords(const std::vector<Credentials>&) const;

  // Writes the file, and says what is reused and what has changed. Call it under the directory's lock, before
  // any seed is offered. The methods below come after it, from any thread, and are durable when they return.
  void save(Console&);
  // All that the run's seeds have had so far.
  void keep_need_of_passwords(const std::vector<Credentials>&);
  void keep_pause(bool paused);
  bool paused() const;

 private:
  // Of the secrets that earlier runs had, it asks only for those whose flag `is_used`.
  void require_secrets(const SecretNames& given,
                       const std::function<bool(const std::string&)>& is_used) const;
  void require_files() const;
  void replace(SettingsFile);

  std::string dir_;
  std::filesystem::path path_;
  FlagValues inherited_;  // the saved flags that the command does not give
  bool robots_token_has_changed_ = false;

  mutable std::mutex mutex_;  // guards this block, and the file
  std::optional<SettingsFile> saved_;
  SettingsFile current_;
  std::size_t passwords_saved_ = 0;
};

}  // namespace seine
