// The rows of the dashboard's tables of pages and of broken links.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace seine {

struct PageQuery {
  std::string search;  // in lower case
  std::chrono::milliseconds time_limit;
};

struct PageRow {
  std::string url;
  std::uint16_t status = 0;
  std::string error;  // in words, if there was no response
  std::string type;
  std::uint64_t bytes = 0;
  std::uint32_t depth = 0;
  std::string title;
  std::string via;       // only of a broken link
  std::string rendered;  // why, and with what gain; empty if it was not
};

struct PageList {
  static constexpr std::size_t most_rows = 1000;

  struct Part {
    std::vector<PageRow> rows;
    std::uint64_t matching = 0;
  };
  Part pages;
  Part broken;
  std::uint64_t searched = 0;
  bool is_whole = false;  // every URL was searched
};

}  // namespace seine
