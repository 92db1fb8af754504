#pragma once

#include "base/file.hpp"

namespace seine {

// Makes this process the only writer of a folder. The lock ends with the process, however that ends.
class FolderLock {
 public:
  // Throws if another process has the lock, naming it.
  explicit FolderLock(const std::filesystem::path& folder);

  // Whether another process has the lock. Not for the one that may have it, which would lose it.
  static bool is_held(const std::filesystem::path& folder);

 private:
  File file_;
};

}  // namespace seine
