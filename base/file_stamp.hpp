#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace seine {

// Tells whether a name still leads to the same file, with nothing written to it. A rename keeps the stamp.
struct FileStamp {
  // Nothing if there is no such file. Both throw std::system_error if the system cannot say.
  static std::optional<FileStamp> of(const std::filesystem::path&);
  static FileStamp of(int descriptor);

  bool is_same_file(const FileStamp& other) const { return device == other.device && inode == other.inode; }
  bool operator==(const FileStamp&) const = default;

  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified_seconds = 0;
  std::int64_t modified_nanoseconds = 0;
};

}  // namespace seine
