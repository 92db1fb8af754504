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
  failure_.rethrow();
  if (!entries.reports.empty() || !entries.skips.empty()) failure_.guard([&] { keep(files_.sync(entries)); });
  return {};
}

void NodeJournal::keep(const std::string& mark) const { replace_file(mark_file_, mark + '\n'); }

}  // namespace seine
