#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace seine {

// A file that only grows, and whose good length is recorded elsewhere, by a commit.
// Not buffered and not for several threads. Every failure throws std::system_error naming the file.
class AppendFile {
 public:
  // Opens or creates `path`, and cuts off what lies past `length`: no commit covers that.
  // A file that is shorter, as after a user moved it away, is continued from its end.
  AppendFile(std::filesystem::path path, std::uint64_t length);
  AppendFile(const AppendFile&) = delete;
  AppendFile& operator=(const AppendFile&) = delete;
  ~AppendFile();

  void append(std::string_view bytes);
  // Makes all that was appended survive a power cut.
  void sync();
  std::uint64_t length() const { return length_; }
  // It then has no name, and goes on taking writes that nobody can read.
  bool was_deleted() const;

 private:
  [[noreturn]] void fail(const char* action) const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  std::uint64_t length_ = 0;
  std::uint64_t synced_length_ = 0;
};

// After a crash or a failure, `path` has the old content or the new.
void replace_file(const std::filesystem::path& path, std::string_view content);

// Makes the names in a folder survive a power cut.
void sync_folder(const std::filesystem::path& folder);

}  // namespace seine
