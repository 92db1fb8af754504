#include "storage/commit_counter.hpp"

#include <fstream>
#include <string>

#include "base/append_file.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

// Of one length, so that each line replaces the one before it whole. The 1 is the version of this form.
std::string line_for(std::uint64_t commits) {
  constexpr std::size_t width = 20;
  const std::string digits = std::to_string(commits);
  return "1 " + std::string(width - digits.size(), '0') + digits + '\n';
}

}  // namespace

fs::path CommitCounter::path_for(const fs::path& store_folder) {
  return fs::absolute(store_folder) += ".commits";
}

std::optional<std::uint64_t> CommitCounter::read(const fs::path& store_folder) {
  int version = 0;
  std::uint64_t commits = 0;
  if (std::ifstream file(path_for(store_folder)); file >> version >> commits && version == 1) return commits;
  return {};
}

void CommitCounter::mark_under_repair(const fs::path& store_folder) {
  replace_file(path_for(store_folder), line_for(under_repair));
}

void CommitCounter::remove(const fs::path& store_folder) {
  if (fs::remove(path_for(store_folder))) sync_folder(path_for(store_folder).parent_path());
}

CommitCounter::CommitCounter(const fs::path& store_folder)
    : file_(path_for(store_folder), O_WRONLY | O_CREAT) {}

void CommitCounter::write(std::uint64_t commits) const { file_.write(0, line_for(commits)); }

}  // namespace seine
