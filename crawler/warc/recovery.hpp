#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/warc/exchange.hpp"

namespace seine {

// How much of an archive a commit covers: the files of `crawl` before `file`, and `length` bytes of that one.
struct ArchiveMark {
  static constexpr std::uint64_t whole_file = std::numeric_limits<std::uint64_t>::max();

  // A random name, which every file of the crawl bears in its warcinfo record.
  std::string crawl;
  std::uint32_t file = 0;
  std::uint64_t length = whole_file;
  // Answers within that length that were still being read, and so are in no commit.
  std::set<ArchiveLocation> uncommitted;

  // "2 urn:uuid:… 7 52100 7 50300", where 2 is the version of this form.
  std::string text() const;
  // An empty text gives the mark of a new crawl. Throws std::runtime_error for one that `text` did not make.
  static ArchiveMark parse(std::string_view text);
};

// Closes every file that a crash left open: it gets its index, and loses a torn end. Returns the highest file
// number that is taken. Safe to repeat after a crash of its own.
std::uint32_t recover_archive(const std::filesystem::path& folder, const ArchiveMark& mark);

// The answers in closed files, in the order in which they were written.
class ArchivedAnswers {
 public:
  // Those of the mark's crawl that it does not cover.
  ArchivedAnswers(std::filesystem::path folder, const ArchiveMark& mark);
  // All. A file whose index is missing gets one.
  explicit ArchivedAnswers(std::filesystem::path folder);

  // Nothing at the end.
  std::optional<ArchiveLocation> next();

 private:
  std::filesystem::path folder_;
  ArchiveMark mark_;
  std::set<std::uint32_t> files_;       // not begun yet
  std::vector<ArchiveLocation> ready_;  // the next one last
};

}  // namespace seine
