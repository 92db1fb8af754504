#include "storage/commit_counter.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>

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

[[noreturn]] void fail(const fs::path& path, int error = errno) {
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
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
  sync_folder(path_for(store_folder).parent_path());
}

void CommitCounter::remove(const fs::path& store_folder) {
  if (fs::remove(path_for(store_folder))) sync_folder(path_for(store_folder).parent_path());
}

CommitCounter::CommitCounter(const fs::path& store_folder)
    : path_(path_for(store_folder)),
      descriptor_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail(path_);
}

CommitCounter::~CommitCounter() { ::close(descriptor_); }

void CommitCounter::write(std::uint64_t commits) const {
  const std::string line = line_for(commits);
  if (::pwrite(descriptor_, line.data(), line.size(), 0) < 0) fail(path_);
}

}  // namespace seine
