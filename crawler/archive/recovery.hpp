#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

namespace seine {

// How much of an archive a commit covers: the files of `crawl` before `file`, and `length` bytes of that one.
struct ArchiveMark {
  static constexpr std::uint64_t whole_file = std::numeric_limits<std::uint64_t>::max();

  // A random name, which every file of the crawl bears in its warcinfo record.
  std::string crawl;
  std::uint32_t file = 0;
  std::uint64_t length = whole_file;

  // "1 urn:uuid:… 7 52100", where 1 is the version of this form.
  std::string text() const;
  // An empty text gives the mark of a new crawl. Throws std::runtime_error for one that `text` did not make.
  static ArchiveMark parse(std::string_view text);
};

// Cuts the folder back to `mark`, and closes every file that a crash left open. Returns the highest file
// number that is taken. Safe to repeat after a crash of its own.
std::uint32_t recover_archive(const std::filesystem::path& folder, const ArchiveMark& mark);

}  // namespace seine
