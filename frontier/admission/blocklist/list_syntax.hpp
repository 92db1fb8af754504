#pragma once

#include <functional>
#include <string_view>

#include "frontier/admission/blocklist/entry.hpp"

namespace seine::blocklist {

// Hands each entry of a list's line to `take`; its text lasts for that call. Returns what is wrong with the
// line, or nothing. The good names of a hosts file's line are taken even if a bad one stands among them.
// docs/guides/blocklists.md has the syntax.
std::string_view parse_line(std::string_view line, const std::function<void(const Entry&)>& take);

}  // namespace seine::blocklist
