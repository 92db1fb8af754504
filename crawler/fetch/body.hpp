#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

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

  std::string_view bytes() const { return mapping_ ? std::string_view(mapping_.get(), size_) : memory_; }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void open_file(const std::filesystem::path& folder);
  void write(std::string_view bytes);

  std::size_t size_ = 0;
  std::string memory_;
  std::unique_ptr<std::FILE, Close> file_;
  std::shared_ptr<char> mapping_;
};

}  // namespace seine
