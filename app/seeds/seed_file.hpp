#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "crawler/coding/utf8_stream.hpp"

struct gzFile_s;

namespace seine {

// The text of a seed file through a sliding window: inflated, in UTF-8, with "\n" ending each line.
// Every failure throws WrongCall.
class SeedFile {
 public:
  // The window holds at least this much, unless the file ends sooner. No row may be longer.
  static constexpr std::size_t lookahead = 256 << 10;

  explicit SeedFile(const std::string& path);

  // The text not yet taken; empty at the end. Valid until the next call.
  std::string_view window() {
    if (text_.size() - taken_ < lookahead && !ended_) refill();
    return std::string_view(text_).substr(taken_);
  }
  void take(std::size_t bytes) { taken_ += bytes; }

  // For messages.
  const std::string& name() const { return name_; }

 private:
  void refill();
  std::string_view read_piece();
  void unify_line_ends(std::size_t from);
  void refuse_if_not_text() const;

  std::string name_;
  std::string piece_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  Utf8Stream to_utf8_;
  std::string text_;
  std::size_t taken_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
};

}  // namespace seine
