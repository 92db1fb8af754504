#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace seine {

// The lines of a text file as people save it, in UTF-8 and in bounded memory. The file may be gzipped, and
// its lines may end in LF, CRLF or CR. A byte order mark chooses the encoding, and is dropped; without one
// the bytes are passed on as they are. The file is read once, so it may be a pipe or /dev/stdin.
// A file that cannot be read, or whose compression is damaged, throws std::runtime_error naming it.
class LineReader {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

  struct Line {
    std::string_view text;  // without its end; lasts until the next call
    std::uint64_t number;   // from 1
    bool cut;               // the line has more than max_line_bytes, and the rest is skipped
  };

  explicit LineReader(const std::filesystem::path& path);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  std::optional<Line> next();

 private:
  class Text;
  bool refill();

  std::unique_ptr<Text> text_;
  std::string_view unread_;
  std::string line_;
  std::uint64_t number_ = 0;
  bool after_return_ = false;
};

}  // namespace seine
