// Cuts the text of a list into rows and cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace seine {

// As a delimiter: the list is no table, and each line is one cell.
constexpr char no_delimiter = '\n';

// The row that `text` starts with, without its line feed. It is one line, unless a quoted cell spans several.
std::string_view first_row(std::string_view text, char delimiter);

// Blank is a row of only white space, delimiters and rules such as "-----".
bool is_blank_or_comment(std::string_view row, char delimiter);

// Of a row that is neither, in a list that is no table.
std::string_view only_cell(std::string_view row);

// None for a blank row or a comment. Where the delimiter is a space, a run of spaces counts as one.
std::vector<std::string> cells_of(std::string_view row, char delimiter);

}  // namespace seine
