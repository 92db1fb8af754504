#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string_view>
#include <vector>

namespace seine {

// A folder's snapshots or logs. Their names differ only in numbers, and all other files are left alone.
struct NumberedFiles {
  std::filesystem::path folder;
  std::string_view pattern;  // with a 0 in the place of each number, such as "filter-0.bloom"

  std::filesystem::path path(std::initializer_list<std::uint64_t> numbers) const;
  // The number of each file, in order, for a pattern that has one.
  std::vector<std::uint64_t> list() const;
  // Also removes what a filter's `save` leaves when it is killed.
  void remove_all_but(const std::set<std::filesystem::path>& kept) const;
};

}  // namespace seine
