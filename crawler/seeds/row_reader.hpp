#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace seine {

struct Row {
  std::uint64_t line = 0;
  std::string_view text;
  // None for a comment, and for a line with nothing but white space, delimiters and rules such as "-----".
  std::vector<std::string_view> cells;
  // Whether the cells were unquoted by the rules of CSV. If not, they are parts of `text`.
  bool quoted = false;
};

// Cuts text into rows and cells.
class RowReader {
 public:
  // As `delimiter`: each line is one cell.
  static constexpr char whole_lines = '\n';

  // Of a space as `delimiter`, a run counts as one.
  explicit RowReader(char delimiter);
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader();

  // Reads the row that `text` begins with, and returns how many bytes that took.
  std::size_t read(std::string_view text);
  // Valid until the next `read`.
  const Row& row() const { return row_; }

 private:
  void split();
  bool unquote(std::string_view text);

  char delimiter_;
  std::uint64_t next_line_ = 1;
  Row row_;
  std::unique_ptr<csv_parser> parser_;
  // The cells of a quoted row, one after the other, and where each ends.
  std::string unquoted_;
  std::vector<std::size_t> ends_;
  bool row_ended_ = false;
};

}  // namespace seine
