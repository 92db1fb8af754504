// What stands for a line of text in a filter of canonical keys.
#pragma once

#include <string>
#include <string_view>

namespace seine {

// Appends the canonical form of a line that is one URL. Appends nothing if the line is its own key: if it is
// canonical already, is no URL, or has further columns, which the canonical form might drop or join.
void append_line_key(std::string_view line, std::string& out);

}  // namespace seine
