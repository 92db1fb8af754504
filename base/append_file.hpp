// Files that are written from start to end, by one thread. Every failure throws std::system_error.
#pragma once

#include "base/file.hpp"

namespace seine {

// A file that only grows, and whose good length is recorded elsewhere, by a commit.
class AppendFile {
 public:
  // Opens or creates `path`, and cuts off what lies past `length`: no commit covers that.
  // A file that is shorter, as after a user moved it away, is continued from its end.
  AppendFile(const std::filesystem::path&, std::uint64_t length);

  // After a failure the length is as before, and `truncate` removes the part that was written.
  void append(std::string_view bytes);
  void truncate(std::uint64_t length);
  // Makes all that was appended survive a power cut.
  void sync();
  std::uint64_t length() const { return length_; }
  bool was_deleted() const { return file_.was_deleted(); }
  // Through it, one thread can sync while another appends.
  const File& file() const { return file_; }

 private:
  File file_;
  std::uint64_t length_ = 0;
  bool unsynced_ = false;
};

// New content under a temporary name. It takes the place of a file in one step, or is removed.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::filesystem::path);
  ~TemporaryFile();

  void append(std::string_view bytes);
  // Once. After a crash or a failure `target` has its old content or the new, and after a return the new.
  void rename_to(const std::filesystem::path& target);

 private:
  std::filesystem::path path_;  // empty once it is renamed
  File file_;
  std::uint64_t length_ = 0;
};

// Through a TemporaryFile named PATH.new.
void replace_file(const std::filesystem::path& path, std::string_view content);

}  // namespace seine
