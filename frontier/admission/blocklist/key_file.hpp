#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "base/file.hpp"
#include "frontier/admission/blocklist/key_sorter.hpp"

namespace seine::blocklist {

// A set of evenly spread keys, sorted in a file. Memory holds only where the keys with each prefix begin,
// about a bit a key, so a look-up is one read of a kilobyte or two. docs/internals/storage.md has the format.
// Any thread may call the methods. A failure to read or write throws std::system_error.
class KeyFile {
 public:
  // What the file's maker stores with the keys.
  struct Label {
    Hash128 source{};  // says what they were made from
    std::uint64_t shapes = 0;
  };

  // `produce` hands distinct keys in ascending order to its argument. After a crash or an exception,
  // `path` is either as it was or whole.
  static void write(const std::filesystem::path& path, const Label& label,
                    const std::function<void(const KeySink&)>& produce);
  // Checks every byte. Null if the file is absent, damaged, of another version or from another source.
  static std::unique_ptr<KeyFile> open(const std::filesystem::path& path, const Hash128& source);

  bool contains(const Hash128& key) const;
  void scan(const KeySink& sink) const;
  std::uint64_t size() const { return size_; }
  const Label& label() const { return label_; }
  const Hash128& checksum() const { return checksum_; }

 private:
  KeyFile(const std::filesystem::path& path, std::uint64_t size);
  bool load(const Hash128& source);
  void read(std::uint64_t first, std::span<Hash128> into) const;
  std::size_t prefix_of(const Hash128& key) const { return key.high >> (64 - prefix_bits_); }

  File file_;
  std::uint64_t size_;
  int prefix_bits_;
  Label label_;
  Hash128 checksum_{};
  std::vector<std::uint64_t> starts_;  // the keys with prefix P are those from starts_[P] to starts_[P + 1]
};

}  // namespace seine::blocklist
