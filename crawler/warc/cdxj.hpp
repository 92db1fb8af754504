// The CDXJ index of one WARC file. While the file grows, its lines go to a journal, seine-00007.cdxj.open,
// each before the record that it names. Sealing sorts them into seine-00007.cdxj and removes the journal, so
// a journal marks a file that was never closed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/warc/exchange.hpp"

namespace seine {

// A line of the index, but for the place of its record.
class IndexEntry {
 public:
  IndexEntry() = default;
  // `head` is the HTTP head in the record's block. `date` and `digest` are as in its header.
  IndexEntry(std::string_view url, std::string_view date, std::string_view head, bool revisit,
             std::string_view digest);

  std::string line(ArchiveLocation location, std::uint64_t length) const;

 private:
  std::string start_;
};

std::filesystem::path journal_path(const std::filesystem::path& folder, std::uint32_t file);
std::filesystem::path index_path(const std::filesystem::path& folder, std::uint32_t file);

struct IndexLine {
  std::string text;  // without its line feed
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

// The lines of an index or a journal, by offset, but for any that a crash has torn. None if it is missing.
std::vector<IndexLine> read_index(const std::filesystem::path&);
// Sorts the lines, and makes them the file's index in one step.
void write_index(const std::filesystem::path& folder, std::uint32_t file, std::vector<IndexLine>);

}  // namespace seine
