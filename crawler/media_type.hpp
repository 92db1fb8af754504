#pragma once

#include <string>
#include <string_view>

namespace seine {

// "text/html" of "Text/HTML; charset=utf-8". Empty where the header names no type.
std::string media_type_of(std::string_view content_type);

}  // namespace seine
