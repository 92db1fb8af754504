// A page's text as a reader sees it. All text here is UTF-8.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace seine {

// White space of any kind becomes single spaces, with none at the line's start. What a terminal would obey,
// and what has no width, is left out.
void append_to_line(std::string_view text, std::string& line);
// The same, with no space at either end.
std::string as_line(std::string_view text);
// For code: it keeps the spaces, the tabs and the line feeds.
void append_preformatted(std::string_view text, std::string& out);

// Gives the runs of letters and digits. In a script that is written without spaces, two letters are a word.
void for_each_word(std::string_view text, const std::function<void(std::string_view)>&);
std::uint32_t count_words(std::string_view text);

}  // namespace seine
