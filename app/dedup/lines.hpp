// Lines in and lines out, for the commands that sit in a pipe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <seine/filter.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "app/dedup/input_file.hpp"

namespace seine {

// Lines, and the keys that stand for them in a filter.
class LineBatch {
 public:
  static constexpr std::size_t max_lines = 512;

  // A raw key is the line itself. Any other is the canonical form, if the line is one URL.
  explicit LineBatch(KeyForm form) : raw_(form == KeyForm::raw) {}

  void clear();
  // `line` comes without its line feed, and must outlive the batch. A last carriage return is no part of the
  // key.
  void add(std::string_view line);

  std::size_t size() const { return lines_.size(); }
  std::span<const std::string_view> lines() const { return lines_; }
  // Valid until the batch changes.
  std::span<const std::string_view> keys();

 private:
  bool raw_;
  std::vector<std::string_view> lines_;
  std::vector<std::string_view> keys_;
  std::string canonical_;
};

// Reads files one after another, also gzip. No files, or "-", is standard input. Like a LineWriter, it throws
// Exit(interrupted) at a signal that `catch_stream_signals` has caught.
class LineReader {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

  // Throws UsageError at once for a file that cannot be read.
  explicit LineReader(std::vector<std::string> paths);

  // Fills the batch with the lines at hand, and waits only if there are none. False at the end of all input.
  // A byte order mark is dropped. Throws UsageError for a line over the limit, and for a file that must be
  // converted first.
  bool next(LineBatch& batch);
  // Whether `next` has a line without waiting for input.
  bool has_line() const { return unread_.find('\n') != std::string_view::npos; }

 private:
  bool open_next_file();
  void read_more();
  void require_plain_text(std::string_view first_line) const;
  void require_line_feeds(std::string_view unended) const;

  std::vector<std::string> paths_;
  std::size_t opened_ = 0;
  std::unique_ptr<InputFile> file_;
  bool file_has_ended_ = true;
  std::uint64_t line_number_ = 0;
  std::string buffer_;
  std::string_view unread_;
};

// Standard output.
class LineWriter {
 public:
  void write(std::string_view prefix, std::string_view line) {
    buffer_.append(prefix).append(line).push_back('\n');
  }
  // False if the reader has closed the pipe. Throws on any other failure.
  bool flush();
  // Whether all that was written has gone out.
  bool delivered() const { return buffer_.empty(); }

 private:
  std::string buffer_;
};

}  // namespace seine
