#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/utf8_stream.hpp"

struct gzFile_s;

namespace seine {

struct UnreadableText : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The text of a file as people save it, through a sliding window: inflated if it is gzipped, in UTF-8 if it
// has a byte order mark, with "\n" ending each line. Every failure throws UnreadableText naming the file.
class TextFile {
 public:
  // The window holds at least this much, unless the file ends sooner.
  static constexpr std::size_t lookahead = 256 << 10;

  // "-" is standard input. `role` goes before the name in messages, such as "the seed list".
  TextFile(const std::string& path, std::string role);
  // Text that is in memory, and in UTF-8.
  struct Pasted {
    std::string_view text;
  };
  TextFile(Pasted, std::string name);

  // The text not yet taken; empty at the end. Valid until the next call.
  std::string_view window() {
    if (text_.size() - taken_ < lookahead && !ended_) refill();
    return std::string_view(text_).substr(taken_);
  }
  void take(std::size_t bytes) { taken_ += bytes; }
  // Takes all up to the next line, however far that is.
  void skip_line();
  // Takes a line, and gives it without its end. Nothing at the file's end. It must fit the window.
  std::optional<std::string_view> take_line();
  // Of the line that `take_line` gave last, from 1.
  std::uint64_t line_number() const { return line_number_; }

  // Whether the window starts with more control characters than text has by accident.
  bool looks_binary();

  // For messages.
  const std::string& name() const { return name_; }

 private:
  void refill();
  std::string_view read_piece();
  void unify_line_ends(std::size_t from);

  std::string role_;
  std::string name_;
  std::string piece_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  Utf8Stream to_utf8_;
  std::string text_;
  std::size_t taken_ = 0;
  std::uint64_t line_number_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
};

}  // namespace seine
