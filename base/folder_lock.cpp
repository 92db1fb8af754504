#include "base/folder_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace seine {

// A POSIX record lock, because the kernel itself then names the holder: no file can be stale.
FolderLock::FolderLock(const std::filesystem::path& folder)
    : descriptor_(::open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  if (descriptor_ >= 0 && ::fcntl(descriptor_, F_SETLK, &lock) == 0) return;

  const int error = errno;
  const bool held = descriptor_ >= 0 && ::fcntl(descriptor_, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!held) throw std::system_error(error, std::generic_category(), "cannot lock " + folder.string());
  throw std::runtime_error(folder.string() + " is in use by process " + std::to_string(lock.l_pid) +
                           ": stop that one first");
}

FolderLock::~FolderLock() { ::close(descriptor_); }

}  // namespace seine
