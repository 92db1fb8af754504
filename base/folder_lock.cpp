#include "base/folder_lock.hpp"

#include <cerrno>
#include <string>
#include <system_error>

namespace seine {

// A POSIX record lock, because the kernel itself then names the holder: no file can be stale.
FolderLock::FolderLock(const std::filesystem::path& folder) : file_(folder / "lock", O_RDWR | O_CREAT) {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  if (::fcntl(file_.descriptor(), F_SETLK, &lock) == 0) return;

  const int error = errno;
  if (::fcntl(file_.descriptor(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
    throw std::system_error(error, std::generic_category(), "cannot lock " + folder.string());
  throw std::runtime_error(folder.string() + " is in use by process " + std::to_string(lock.l_pid) +
                           ". Stop that process first.");
}

bool FolderLock::is_held(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / "lock")) return false;
  struct flock lock {};
  lock.l_type = F_WRLCK;
  return ::fcntl(File(folder / "lock").descriptor(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace seine
