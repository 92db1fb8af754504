#include "app/dedup/file_claim.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "app/quantities.hpp"

namespace seine {

FileClaim::FileClaim(std::string path) : path_(std::move(path)) {
  try {
    // The run before may replace the file between its being opened and locked.
    do {
      release();
      lock();
    } while (!still_named());
    check(access(std::filesystem::canonical(path_).parent_path().c_str(), W_OK) == 0);
  } catch (...) {
    release();
    throw;
  }
}

void FileClaim::lock() {
  const bool absent = !std::filesystem::exists(std::filesystem::symlink_status(path_));
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  descriptor_ = open(path_.c_str(), O_RDONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
  check(descriptor_ >= 0);
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    check(errno == EWOULDBLOCK);
    throw std::runtime_error(printable(path_) + " is in use by another seine dedup. Wait until that ends.");
  }
  made_ = absent;
}

void FileClaim::release() {
  if (descriptor_ < 0) return;
  if (made_ && still_named() && lseek(descriptor_, 0, SEEK_END) == 0) unlink(path_.c_str());
  close(descriptor_);
  descriptor_ = -1;
  made_ = false;
}

bool FileClaim::still_named() const {
  struct stat locked {};
  struct stat named {};
  return fstat(descriptor_, &locked) == 0 && stat(path_.c_str(), &named) == 0 &&
         named.st_ino == locked.st_ino;
}

void FileClaim::check(bool succeeded) const {
  const int error = errno;
  if (!succeeded) throw std::system_error(error, std::generic_category(), "cannot save " + printable(path_));
}

}  // namespace seine
