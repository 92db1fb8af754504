#pragma once

#include "base/file_stamp.hpp"

namespace seine::resp {

// A file that a restart needs. Writing and syncing go on without an error when it has been deleted, so
// someone has to look. Each call throws std::runtime_error with what has become of the file.
class WatchedFile {
 public:
  explicit WatchedFile(std::filesystem::path);

  bool is_untouched() const noexcept;
  void check() const;
  // After a write of our own. The name must still lead to the same file.
  void note_write();

 private:
  FileStamp present_stamp() const;
  [[noreturn]] void refuse_as_changed() const;

  std::filesystem::path path_;
  FileStamp stamp_;
};

}  // namespace seine::resp
