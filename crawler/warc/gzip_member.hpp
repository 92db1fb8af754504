#pragma once

#include <string>
#include <string_view>

namespace seine {

// Appends one gzip member (RFC 1952) that holds `start`, `body` and `end`. A body that is compressed already,
// as most are on the web, is copied as it is.
void append_gzip_member(std::string& out, std::string start, std::string_view body, std::string_view end);

}  // namespace seine
