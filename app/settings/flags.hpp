// The flags of `crawl`, `demo`, `serve` and `check`. The command line, a config file and a directory's saved
// settings all give them as text, and one table says how each is parsed, described and saved.
#pragma once

#include <functional>

#include "app/settings/settings.hpp"

namespace seine {

// What a crawl directory saves of a flag.
enum class Persistence : std::uint8_t {
  one_run,  // nothing
  values,   // as they were typed
  toggle,   // that it is on
  files,    // their absolute paths; of a pipe, only that it is needed
  secret,   // only that it is needed
  headers,  // those that every host gets; of the others, their names
  proxy,    // its address, or only that it is needed if that has a password
  host,     // its address, without any password
  redis,    // the same. The server asks for its password itself
};

enum class Arity : std::uint8_t { none, one, many, comma_separated };

struct FlagParser {
  Arity arity;
  const char* type;  // the value's name in the help, such as SECONDS
  // Throws UsageError, which names `flag`.
  std::function<void(const std::string& flag, const Texts& values)> set;
};

struct Flag {
  std::string name;   // without dashes; "urls" stands for the seeds on the command line
  unsigned commands;  // those that have it, as bits
  FlagParser parser;
  const char* help;
  Persistence persistence = parser.arity == Arity::none ? Persistence::toggle : Persistence::values;
  const char* group = "";
};

// The flags that the settings' command has, in the order of its help. They write into `settings`.
std::vector<Flag> flags_of(CrawlSettings& settings);
bool has_flag(const CrawlSettings&, std::string_view name);
// Nothing for a name that is no flag of any command.
std::optional<Persistence> persistence_of(std::string_view name);

// Sets those of the flags that the command has, and then the defaults that depend on them. Returns them with
// their comma-separated lists split.
FlagValues apply_flags(const FlagValues&, CrawlSettings&);

// Adds the config file's flags to `settings.given`, applies them all, and checks what does not depend on
// saved settings. This and the next throw UsageError.
void apply_command_line(CrawlSettings& settings);
void check_merged_flags(const CrawlSettings&);

}  // namespace seine
