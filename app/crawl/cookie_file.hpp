#pragma once

#include <string>
#include <vector>

namespace seine {

// The cookies of a file in Netscape's format, each as a line that `parse_cookie_line` takes.
// Throws UsageError, naming the line but not what it holds.
std::vector<std::string> read_cookie_file(const std::string& path);

}  // namespace seine
