#include "app/dedup/file_claim.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "base/quantities.hpp"

namespace seine {

FileClaim::FileClaim(std::string path) : path_(std::move(path)) {
  try {
    // The run before may replace the file between its being opened and locked.
    do {
      release();
      lock();
    } while (!still_named());
    if (!std::filesystem::is_regular_file(path_))
      throw std::runtime_error("cannot save " + printable(path_) + ", which is not a regular file");
    claimed_ = FileStamp::of(file_.descriptor());
    target_ = std::filesystem::canonical(path_);
    check(access(target_.parent_path().c_str(), W_OK) == 0);
  } catch (...) {
    release();
    throw;
  }
}

void FileClaim::save(const ReadOnlyFilter& filter) const {
  // The claim keeps this name to one run too, and what a killed run leaves is reused by the next.
  const std::filesystem::path draft = target_.string() + ".seine-draft";
  try {
    // A save takes its permissions from the file that it replaces. Some file systems keep none.
    const File empty(open(draft.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
    check(empty.is_open());
    if (struct stat old{}; fstat(file_.descriptor(), &old) == 0)
      fchmod(empty.descriptor(), old.st_mode & 0777);
    filter.save(draft);
    put_in_place(draft);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
  unlink(draft.c_str());
  sync_folder(target_.parent_path());
}

// An exchange shows afterwards what it has displaced, so nothing can slip in between the check and the write.
void FileClaim::put_in_place(const std::filesystem::path& draft) const {
  const auto exchange = [&] {
    return renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0;
  };
  if (FileStamp::of(target_).value_or(claimed_) == claimed_) {
    // It fails if the file has been deleted, and on file systems that have no exchange.
    if (!exchange()) return check(std::rename(draft.c_str(), target_.c_str()) == 0);
    if (FileStamp::of(draft) == claimed_) return;
    check(exchange());
  }
  throw std::runtime_error(printable(path_) +
                           " was written by another program during this run, and is left as it is now");
}

void FileClaim::lock() {
  const bool absent = !std::filesystem::exists(std::filesystem::symlink_status(path_));
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  file_ = File(open(path_.c_str(), O_RDONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666));
  check(file_.is_open());
  if (flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    check(errno == EWOULDBLOCK);
    throw std::runtime_error(printable(path_) + " is in use by another run of seine. Wait until that ends.");
  }
  made_ = absent;
}

void FileClaim::release() {
  if (made_ && still_named() && lseek(file_.descriptor(), 0, SEEK_END) == 0) unlink(path_.c_str());
  file_ = File();
  made_ = false;
}

bool FileClaim::still_named() const {
  struct stat locked {};
  struct stat named {};
  return fstat(file_.descriptor(), &locked) == 0 && stat(path_.c_str(), &named) == 0 &&
         named.st_ino == locked.st_ino;
}

void FileClaim::check(bool succeeded) const {
  const int error = errno;
  if (!succeeded) throw std::system_error(error, std::generic_category(), "cannot save " + printable(path_));
}

}  // namespace seine
