#pragma once

#include "base/file.hpp"

namespace seine {

// Makes this process the only writer of a folder. The lock ends with the process, however that ends.
class FolderLock {
 public:
  // Throws if another process has the lock, naming it.
  explicit FolderLock(const std::filesystem::path& folder);

 private:
  File file_;
};

}  // namespace seine
