#pragma once

#include <cstdint>
#include <string_view>

namespace seine {

// A hash of the text that a page shows, with its title. Tags, attributes, comments, scripts, style sheets and
// white space do not count, and a character counts the same however it is escaped.
std::uint64_t text_digest(std::string_view page);

}  // namespace seine
