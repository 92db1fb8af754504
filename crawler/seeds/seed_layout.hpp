#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "crawler/seeds/csv_rows.hpp"

namespace seine {

// Where the URLs are in a seed list.
struct SeedLayout {
  char delimiter = no_delimiter;
  std::size_t column = 0;
  std::size_t width = 1;         // the usual number of cells in a row
  std::uint64_t first_line = 1;  // the lines above are a title and a header
  std::string heading;           // of the column, if there is a header
};

// Finds the layout from the start of a list. Throws UsageError if it is ambiguous.
SeedLayout find_layout(std::string_view start, const std::string& file_name);

// Whether a cell says that its column holds URLs, as "URL" and "Web site" do.
bool is_url_heading(std::string_view cell);

}  // namespace seine
