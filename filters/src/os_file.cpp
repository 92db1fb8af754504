#include "os_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace seine::detail {
namespace {

// Calls `transfer(done)`, a pread or a pwrite, until all is done. On failure errno says why.
template <class Transfer>
bool transfer_all(std::uint64_t bytes, Transfer transfer) {
  for (std::uint64_t done = 0; done < bytes;) {
    const ssize_t count = transfer(done);
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) errno = EIO;
    if (count <= 0) return false;
    done += static_cast<std::uint64_t>(count);
  }
  return true;
}

}  // namespace

OsFile::OsFile(const std::filesystem::path& path) : OsFile(path, "cannot read ") {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  open(path, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  check(fstat(descriptor_, &status) == 0);
  require_regular(status.st_mode);
}

OsFile::OsFile(const std::filesystem::path& path, Writable /*tag*/) : OsFile(path, "cannot use ") {
  open(path, O_RDWR | O_CREAT | O_NONBLOCK);
}

OsFile::~OsFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void OsFile::open(const std::filesystem::path& name, int flags) {
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = ::open(name.c_str(), flags | O_CLOEXEC, 0666);
  check(descriptor_ >= 0);
}

void OsFile::check(bool succeeded) const {
  if (succeeded) return;
  const int error = errno;
  throw std::system_error(error, std::generic_category(), action_ + path_.string());
}

void OsFile::require_regular(unsigned mode) const {
  if (S_ISREG(mode)) return;
  throw std::system_error(S_ISDIR(mode) ? EISDIR : EINVAL, std::generic_category(),
                          action_ + path_.string() + ", which is not a regular file");
}

std::uint64_t OsFile::size() const {
  struct stat status {};
  check(fstat(descriptor_, &status) == 0);
  return static_cast<std::uint64_t>(status.st_size);
}

void OsFile::read(std::uint64_t offset, void* data, std::uint64_t bytes) const {
  check(transfer_all(bytes, [&](std::uint64_t done) {
    return pread(descriptor_, static_cast<char*>(data) + done, bytes - done,
                 static_cast<off_t>(offset + done));
  }));
}

void OsFile::write(std::uint64_t offset, const void* data, std::uint64_t bytes) {
  check(transfer_all(bytes, [&](std::uint64_t done) {
    return pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done,
                  static_cast<off_t>(offset + done));
  }));
}

void OsFile::expect_random_reads() const {
#ifdef POSIX_FADV_RANDOM
  posix_fadvise(descriptor_, 0, 0, POSIX_FADV_RANDOM);
#endif
}

void OsFile::start_writeback() {
#ifdef SYNC_FILE_RANGE_WRITE
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
}

void OsFile::resize(std::uint64_t bytes) { check(ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0); }

void OsFile::sync() { check(fsync(descriptor_) == 0); }

bool OsFile::try_lock() {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  check(errno == EWOULDBLOCK);
  return false;
}

void OsFile::unlock() { flock(descriptor_, LOCK_UN); }

Memory OsFile::map() const {
  Memory memory = Memory::of_file(descriptor_, size());
  check(memory.data() != nullptr);
  return memory;
}

void sync_directory_of(const std::filesystem::path& file) {
  OsFile directory(file, "cannot save ");
  directory.open(file.has_parent_path() ? file.parent_path() : ".", O_RDONLY | O_DIRECTORY);
  directory.sync();
}

Replacement::Replacement(const std::filesystem::path& path) : file_(path, "cannot save "), target_(path) {
  struct stat old {};
  const bool replaces = stat(path.c_str(), &old) == 0;
  if (replaces) {
    file_.require_regular(old.st_mode);
    // A symbolic link stays, and the file behind it is replaced.
    target_ = std::filesystem::canonical(path);
  }
  temporary_ = target_.string() + ".saving";
  while (!lock_temporary()) {
  }
  file_.resize(0);
  // Some file systems keep no permissions, which is no reason to lose the filter.
  if (replaces) fchmod(file_.descriptor_, old.st_mode & 0777);
}

// False if the save that held the lock has meanwhile renamed or removed the file.
bool Replacement::lock_temporary() {
  file_.open(temporary_, O_WRONLY | O_CREAT | O_NOFOLLOW);
  while (flock(file_.descriptor_, LOCK_EX) != 0) file_.check(errno == EINTR);
  struct stat locked {};
  struct stat named {};
  file_.check(fstat(file_.descriptor_, &locked) == 0);
  if (stat(temporary_.c_str(), &named) == 0) return named.st_ino == locked.st_ino;
  file_.check(errno == ENOENT);
  return false;
}

Replacement::~Replacement() {
  if (!renamed_) unlink(temporary_.c_str());
}

void Replacement::commit() {
  file_.sync();
  file_.check(rename(temporary_.c_str(), target_.c_str()) == 0);
  renamed_ = true;
  sync_directory_of(target_);
}

}  // namespace seine::detail
