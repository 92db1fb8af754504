#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "crawler/parse/coding/inflater.hpp"

namespace seine {

// Throws UsageError, with the system's words for `error`.
[[noreturn]] void refuse_file(const std::string& path, int error);

// The bytes of a file or a pipe, inflated if they are gzip. Unlike TextFile it changes no byte and waits for
// no more than one, so a command can answer each line of a pipe as it comes. Failures throw UsageError.
class InputFile {
 public:
  // "-" is standard input.
  explicit InputFile(std::string path);

  // Returns how many bytes it gave: 0 only at the end.
  std::size_t read(std::span<char> into);
  // `fault` follows the file's name, as in "is cut short".
  [[noreturn]] void refuse(const std::string& fault) const;

 private:
  std::size_t read_from_file(std::span<char> into);
  bool read_ahead();
  bool is_at_gzip_member();
  std::size_t inflate(std::span<char> into);

  std::string path_;
  File file_;
  bool ended_ = false;
  std::optional<bool> gzip_;  // known after the first read
  std::string ahead_;         // read from the file
  std::string_view unused_;   // the end of that
  std::optional<Inflater> member_;
  std::string inflated_;
};

}  // namespace seine
