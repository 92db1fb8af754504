#include "app/cluster/node_journal.hpp"

#include <fstream>

namespace seine {

NodeJournal::NodeJournal(const CrawlFolder& folder, CrawlFiles& files)
    : mark_file_(folder.state() / "mark"), files_(files) {
  std::string mark;
  std::getline(std::ifstream(mark_file_), mark);
  files_.open(mark);
  keep(files_.sync({}));
}

std::string NodeJournal::sync(const JournalEntries& entries) {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  try {
    if (!entries.reports.empty() || !entries.skips.empty()) keep(files_.sync(entries));
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
  return {};
}

void NodeJournal::keep(const std::string& mark) const { replace_file(mark_file_, mark + '\n'); }

}  // namespace seine
