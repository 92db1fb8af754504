#pragma once

#include <string>
#include <string_view>

namespace seine::html {

// An attribute's value with its character references decoded to UTF-8, and each NUL replaced, as the HTML
// standard says from section 13.2.5.72 on. "&copy=1" stays as it is: that is a query, not a sign.
std::string decode_references(std::string_view value);

}  // namespace seine::html
