#pragma once

#include <filesystem>

namespace seine {

// Makes this process the only writer of a folder. The lock ends with the process, however that ends.
class FolderLock {
 public:
  // Throws if another process has the lock, naming it.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace seine
