#include "base/file_stamp.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace seine {
namespace {

FileStamp stamp_of(const struct stat& status) {
  return {status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace

std::optional<FileStamp> FileStamp::of(const std::filesystem::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0) return stamp_of(status);
  const int error = errno;
  if (error == ENOENT || error == ENOTDIR) return {};
  throw std::system_error(error, std::generic_category(), "cannot find " + path.string());
}

FileStamp FileStamp::of(int descriptor) {
  struct stat status {};
  if (::fstat(descriptor, &status) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot examine an open file");
  return stamp_of(status);
}

}  // namespace seine
