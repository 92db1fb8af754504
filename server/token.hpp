#pragma once

#include <string_view>

namespace seine {

// Whether a client has given the --token, in a time that does not tell how much of it was right.
bool is_token(std::string_view given, std::string_view token);

}  // namespace seine
