// settings.toml, in which a crawl directory saves its settings. docs/internals/storage.md gives the format.
#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "app/settings/settings.hpp"
#include "base/ascii.hpp"

namespace seine {

struct CrawlFolder;

struct CaseInsensitiveLess {
  bool operator()(const std::string& a, const std::string& b) const {
    return ascii::lower(a) < ascii::lower(b);
  }
};

// Secrets by the names that --unset takes: a flag such as "user", "header:NAME", or "password:HOST" for a
// seed's.
using SecretNames = std::set<std::string, CaseInsensitiveLess>;

struct SettingsFile {
  Command command = Command::crawl;  // of the last run
  FlagValues flags;
  SecretNames needs;            // what the crawl was given, and the file does not hold
  std::string credentials_for;  // the origin that had them for being the first seed's
  bool paused = false;

  // Where the directory has its file, or is to have it: under a second name if a file of the user's has the
  // first. Throws std::runtime_error if it cannot tell a damaged file from a user's.
  static std::filesystem::path path_in(const CrawlFolder&);
  // Nothing if there is no such file. Throws std::runtime_error if it is damaged, or of a later format.
  static std::optional<SettingsFile> read(const std::filesystem::path&);
  // Atomic, and durable when it returns.
  void write(const std::filesystem::path&) const;

  bool operator==(const SettingsFile&) const = default;
};

}  // namespace seine
