// RFC 4648, section 4.
#pragma once

#include <string>
#include <string_view>

namespace seine {

std::string to_base64(std::string_view bytes);
// Empty if the text is not base 64.
std::string from_base64(std::string_view text);

}  // namespace seine
