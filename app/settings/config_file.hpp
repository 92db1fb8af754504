#pragma once

#include <set>
#include <string>

namespace CLI {
class App;
}

namespace seine {

// Gives each key of a TOML file to the command's flag of that name, unless the command line has that
// flag. `urls` stands for the seeds. Returns the keys, spelt as their flags are. Throws UsageError, naming
// the file, the line and the key.
std::set<std::string> apply_config_file(CLI::App& command, const std::string& path);

}  // namespace seine
