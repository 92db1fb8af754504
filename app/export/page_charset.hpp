#pragma once

#include <string>
#include <string_view>

namespace seine {

// A file has no Content-Type header. So a text that would be misread without the header's charset is turned
// into UTF-8 with a byte order mark, which overrules whatever the text itself declares. Any other body is
// left as it is.
void keep_charset(std::string_view content_type, std::string& body);

// Whether a file with this text is read as UTF-8 without such a mark.
bool declares_utf8(std::string_view content_type, std::string_view text);

}  // namespace seine
