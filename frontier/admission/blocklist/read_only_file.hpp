#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

namespace seine::blocklist {

// A file that any number of threads read at places of their choice.
// Every failure throws std::system_error naming the file.
class ReadOnlyFile {
 public:
  explicit ReadOnlyFile(std::filesystem::path path);
  ReadOnlyFile(const ReadOnlyFile&) = delete;
  ReadOnlyFile& operator=(const ReadOnlyFile&) = delete;
  ~ReadOnlyFile();

  // Reads all `size` bytes; a file that ends before them is a failure.
  void read(std::uint64_t offset, void* into, std::size_t size) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace seine::blocklist
