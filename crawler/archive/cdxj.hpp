// The CDXJ index of one WARC file. While the file grows, its lines go to a journal, seine-00007.cdxj.open,
// each before the record that it names. Sealing sorts them into seine-00007.cdxj and removes the journal, so
// a journal marks a file that was never closed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "crawler/archive/exchange.hpp"

namespace seine {

// A line of the index, but for the place of its record.
class IndexEntry {
 public:
  IndexEntry() = default;
  // `date` and `digest` are as in the record's header. `type` and `digest` may be empty.
  IndexEntry(std::string_view url, std::string_view date, std::string_view type, int status,
             std::string_view digest);

  std::string line(ArchiveLocation location, std::uint64_t length) const;

 private:
  std::string start_;
};

std::filesystem::path journal_path(const std::filesystem::path& folder, std::uint32_t file);
std::filesystem::path index_path(const std::filesystem::path& folder, std::uint32_t file);

struct IndexExtent {
  // Where the last record of the index ends.
  std::uint64_t end = 0;
  // Whether lines were left out because their records end later.
  bool left_out = false;
};

// Writes the sorted index of the records that end within `length` bytes, from the journal or else from the
// present index. The journal stays. Safe to repeat after a crash.
IndexExtent write_index(const std::filesystem::path& folder, std::uint32_t file, std::uint64_t length);

}  // namespace seine
