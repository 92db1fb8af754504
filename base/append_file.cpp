#include "base/append_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>

namespace seine {

AppendFile::AppendFile(std::filesystem::path path, std::uint64_t length) : path_(std::move(path)) {
  descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail("open");
  try {
    synced_length_ = length_ = std::min<std::uint64_t>(length, std::filesystem::file_size(path_));
    if (::ftruncate(descriptor_, static_cast<off_t>(length_)) != 0) fail("cut");
    sync_folder(std::filesystem::absolute(path_).parent_path());
  } catch (...) {
    ::close(descriptor_);
    throw;
  }
}

AppendFile::~AppendFile() { ::close(descriptor_); }

void AppendFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(length_));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail("write");
    length_ += static_cast<std::uint64_t>(written);
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void AppendFile::sync() {
  if (synced_length_ == length_) return;
  if (::fdatasync(descriptor_) != 0) fail("sync");
  synced_length_ = length_;
}

bool AppendFile::was_deleted() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("write");
  return status.st_nlink == 0;
}

void AppendFile::fail(const char* action) const {
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          std::string("cannot ") + action + " " + path_.string());
}

void sync_folder(const std::filesystem::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int error = descriptor < 0 || ::fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) ::close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot sync " + folder.string());
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
  const std::filesystem::path draft = path.string() + ".new";
  try {
    AppendFile file(draft, 0);
    file.append(content);
    file.sync();
    std::filesystem::rename(draft, path);
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
    throw;
  }
}

}  // namespace seine
