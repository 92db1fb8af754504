// Files and folders as the operating system gives them. Every failure throws std::system_error with the name.
#pragma once

#include <fcntl.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace seine {

// Owns a file descriptor. It has no buffer and no position, so any threads may call its const methods.
class File {
 public:
  File() = default;
  // `flags` are those of open(2).
  explicit File(const std::filesystem::path&, int flags = O_RDONLY);
  // Takes over what a system call returned: a file, a pipe, a socket, or -1 for none.
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&&) noexcept;
  ~File();

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  std::uint64_t size() const;
  // It then has no name, and goes on taking writes that nobody can read.
  bool was_deleted() const;

  // Reads all `size` bytes; a file that ends before them is a failure.
  void read(std::uint64_t offset, void* into, std::size_t size) const;
  void write(std::uint64_t offset, std::string_view bytes) const;
  void truncate(std::uint64_t length) const;
  // Makes all that was written survive a power cut.
  void sync() const;

  // The whole file in memory, read-only. It stays valid after the file is closed.
  struct Mapping {
    std::string_view bytes;
    std::shared_ptr<void> owner;
  };
  Mapping map() const;

 private:
  void check(bool succeeded, const char* action) const;

  std::string name_ = "a file";  // for messages
  int descriptor_ = -1;
};

// Makes the names in a folder survive a power cut.
void sync_folder(const std::filesystem::path&);
// Creates the folder and its parents where they are missing, and syncs their names. Returns its absolute
// path.
std::filesystem::path create_folders(const std::filesystem::path&);

}  // namespace seine
