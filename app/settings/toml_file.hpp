// What config files and a directory's settings.toml have in common: flags as TOML.
#pragma once

#include <toml++/toml.h>

#include <optional>
#include <string>
#include <vector>

namespace seine {

// The table that marks a directory's settings, and holds what is no flag.
constexpr std::string_view metadata_table = "kept-by-seine";

// `role` names the file in messages. Throws UnreadableText, also for a file that is longer than so many MiB.
std::string read_toml_text(const std::string& path, const std::string& role, std::size_t most_mebibytes);

// "docs.toml, line 4: "
std::string place_in(const std::string& path, const toml::source_region&);

// A value, or those of a list, as they would be typed after a flag. Nothing unless all are text or numbers.
std::optional<std::vector<std::string>> typed_values(const toml::node&);
// Appends what `typed_values` reads back as the same bytes, whatever they are.
void append_typed_value(const std::string& text, toml::array& values);

}  // namespace seine
