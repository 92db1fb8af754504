#pragma once

#include <mutex>

#include "base/failure_latch.hpp"
#include "crawler/crawl_files.hpp"

namespace seine {

// A node's logs and archive, which all its partitions share. No commit in Redis covers them all, so the mark
// is kept beside them, and they are ahead of the commits: a page whose commit is lost is logged again.
// Safe from any thread.
class NodeJournal final : public Journal {
 public:
  // Opens the files.
  NodeJournal(const CrawlFolder&, CrawlFiles&);

  void open(std::string_view) override {}
  std::string sync(const JournalEntries&) override;

 private:
  void keep(const std::string& mark) const;

  const std::filesystem::path mark_file_;
  CrawlFiles& files_;
  std::mutex mutex_;
  FailureLatch failure_;
};

}  // namespace seine
