// Lines in and lines out, for the commands that sit in a pipe.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <seine/filter.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "app/dedup/input_file.hpp"
#include "app/pipeline.hpp"

namespace seine {

// How a line becomes a key of a filter. A raw key is the line itself. Any other is its canonical form, if it
// is one URL.
struct KeyHashing {
  KeyForm form;
  std::uint64_t seed;
};

struct LineBatch {
  static constexpr std::size_t max_lines = 512;
  using Results = std::array<bool, max_lines>;

  // Fills `hashes`.
  void hash(KeyHashing);
  // After `hash`. A last carriage return is no part of it.
  std::string_view key(std::size_t line) const;

  std::vector<std::string_view> lines;  // without their line feeds
  std::vector<Hash128> hashes;

 private:
  std::vector<std::string> canonical_;  // empty where a line is its own key
};

// Reads files one after another, also gzip. No files, or "-", is standard input. Like a LineWriter, it throws
// Exit(interrupted) at a signal that `catch_stream_signals` has caught.
class LineReader {
 public:
  // Throws UsageError at once for a file that cannot be read.
  explicit LineReader(std::vector<std::string> paths);

  // Waits for at least one line, hashes all that have arrived, and visits them in order, on any
  // thread. False at the end of all input. Only the calling thread ever waits for input, so a signal or an
  // error ends the command at once, however slow the pipe is.
  // Throws UsageError for a line over 16 MiB, and for a file that must be converted first.
  bool read(KeyHashing, const std::function<void(const LineBatch&)>& visit);

 private:
  std::string_view next_lines();
  void require_plain_text(std::string_view start) const;

  std::vector<std::string> paths_;
  std::size_t opened_ = 0;
  std::unique_ptr<InputFile> file_;
  std::uint64_t line_number_ = 0;
  std::unique_ptr<char[]> buffer_;
  std::string_view partial_line_;  // in the buffer
  Pipeline<LineBatch> pipeline_;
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
