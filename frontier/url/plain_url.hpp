#pragma once

#include <string_view>

namespace seine {

// True only for a URL that is its own canonical form, as most in a list of URLs are. It is several times
// faster than making that form, and says false for anything unusual, such as a port or an escape.
bool is_plainly_canonical(std::string_view url);

}  // namespace seine
