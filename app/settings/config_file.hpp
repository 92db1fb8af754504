#pragma once

#include "app/settings/settings.hpp"

namespace seine {

// Adds each key of a TOML file to `settings.given`, unless the command line has that flag. Throws UsageError,
// naming the file, the line and the key.
void read_config_file(const std::string& path, CrawlSettings& settings);

}  // namespace seine
