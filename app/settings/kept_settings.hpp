// The settings that a folder keeps from run to run.
#pragma once

#include <mutex>
#include <optional>

#include "app/settings/settings.hpp"
#include "app/settings/settings_file.hpp"
#include "crawler/crawl_files.hpp"

namespace seine {

// What a run that gave only --dir would have; `call.command` says whether the last one was `crawl` or
// `serve`. It asks for no secret, opens no file that the settings name, and prints nothing. Nothing if the
// folder keeps no settings. Throws std::runtime_error if their file is damaged.
std::optional<CrawlSettings> kept_settings(const CrawlFolder&);

// One run's hold on those settings.
class SavedSettings {
 public:
  // Completes `settings`, which are the command's, with the folder's. It writes nothing. Throws UsageError if
  // the two do not go together, or a secret or a file that the crawl needs is missing.
  SavedSettings(const CrawlFolder&, CrawlSettings& settings);

  // The kept flags that the command does not give.
  const FlagValues& inherited() const { return inherited_; }
  // Whether the last run read robots.txt for another crawler than this one does.
  bool robots_token_has_changed() const { return robots_token_has_changed_; }

  // The URL of the host that gets the run's credentials: --auth-host, or else the first seed, which is empty
  // if there is none, or else the one that had them before. Throws UsageError if that leaves a doubt.
  std::string choose_auth_host(const std::string& auth_host, const std::string& first_seed);
  // Throws UsageError if an earlier seed had a password for a host that has none among these.
  void require_passwords(const std::vector<Credentials>&) const;

  // Writes the file, and says what is kept and what has changed. Call it under the folder's lock, before any
  // seed is offered. The methods below come after it, from any thread, and are durable when they return.
  void save(Console&);
  // All that the run's seeds have had so far.
  void keep_need_of_passwords(const std::vector<Credentials>&);
  void keep_pause(bool paused);
  bool paused() const;

 private:
  void require_secrets(const CrawlSettings&) const;
  void require_files() const;
  [[noreturn]] void refuse_without(const std::vector<std::string>& secrets) const;
  void replace(SettingsFile);

  CrawlFolder folder_;
  std::filesystem::path path_;
  FlagValues inherited_;
  bool robots_token_has_changed_ = false;

  mutable std::mutex mutex_;  // guards this block, and the file
  std::optional<SettingsFile> saved_;
  SettingsFile current_;
  std::size_t passwords_kept_ = 0;
};

}  // namespace seine
