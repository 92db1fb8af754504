// Merges a run's flags into the saved settings, and describes what has changed.
#pragma once

#include "app/settings/settings.hpp"
#include "app/settings/settings_file.hpp"

namespace seine {

// First --unset clears what it names, and then each flag that is given replaces the saved one.
// Throws UsageError for a name that --unset does not take.
SettingsFile merge_settings(const CrawlSettings& run, SettingsFile saved);

// The secrets that the run's flags give. Its seeds may give more.
SecretNames secrets_of(const CrawlSettings& run);
// The flag that gives a secret: "header" of "header:X-Key".
std::string flag_of_secret(const std::string& name);
// "--user", "--header X-Key" or "the name:password@ in a seed on example.org"
std::string show_secret(const std::string& name);

// "--delay from 10 to 2; --assets from unset to on". Empty if nothing differs.
std::string show_changes(const SettingsFile& before, const SettingsFile& now);

constexpr std::string_view seed_password = "password";

}  // namespace seine
