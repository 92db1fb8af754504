#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "crawler/seeds/row_reader.hpp"

namespace seine {

// Where the URLs stand in a seed list.
struct SeedLayout {
  char delimiter = RowReader::whole_lines;
  std::size_t column = 0;
  // How many cells a row usually has.
  std::size_t width = 1;
  // Above this line stand a title and a header, not seeds.
  std::uint64_t first_line = 1;
  // What the header calls the column, if there is one.
  std::string heading;
};

// Works out the layout from the start of a list. Throws UsageError where two readings are as good.
SeedLayout find_layout(std::string_view start, const std::string& file_name);

// Whether a cell says that its column holds URLs, as "URL", "Web site" and "final_url" do.
bool names_urls(std::string_view cell);

}  // namespace seine
