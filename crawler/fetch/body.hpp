#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace seine {

// The bytes of one reply. A large body waits in a file without a name, so that transfers which
// stall cost little memory however much they have brought. A failure throws std::system_error.
class Body {
 public:
  static constexpr std::size_t most_in_memory = 1 << 20;

  Body() = default;
  // A whole body that is in memory already.
  explicit Body(std::string bytes) : size_(bytes.size()), memory_(std::move(bytes)) {}

  // A hint, from the length that the server announces.
  void expect(std::size_t size);
  // The file, if one is needed, is made in `folder`.
  void append(std::string_view bytes, const std::filesystem::path& folder);
  // After the last `append`, and before `bytes`.
  void finish();

  std::string_view bytes() const { return mapping_.owner ? mapping_.bytes : memory_; }

 private:
  // Moves what is in memory to the file, and then `more`.
  void write_out(std::string_view more);

  std::size_t size_ = 0;
  std::string memory_;  // the bytes that are not in the file
  File file_;
  File::Mapping mapping_;
};

}  // namespace seine
