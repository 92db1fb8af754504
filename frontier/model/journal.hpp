#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontier/model/lease.hpp"
#include "frontier/model/manifest.hpp"

namespace seine {

// What one commit holds for the journal.
struct JournalEntries {
  std::vector<Report> reports;
  std::vector<SkippedLink> skips;
  std::vector<ArchivePlace> archived;  // of each answer, those for robots.txt too
};

// Files beside the store that have to agree with it after a crash: the logs and the archive.
// They are synced before each commit, and the commit records how far they reached.
class Journal {
 public:
  virtual ~Journal() = default;

  // Called once, first, with the last commit's mark. What lies beyond it belongs to no commit.
  virtual void open(std::string_view mark) = 0;
  // Takes what the coming commit holds, makes everything durable, and returns the new mark.
  virtual std::string sync(const JournalEntries&) = 0;
};

}  // namespace seine
