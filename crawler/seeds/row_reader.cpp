#include "crawler/seeds/row_reader.hpp"

#include <csv.h>

#include <algorithm>

#include "base/ascii.hpp"
#include "crawler/seeds/seed_text.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine {
namespace {

// A quote that is still open after this many lines is taken for a stray one.
constexpr std::size_t max_lines_in_row = 200;
constexpr std::string_view error_values[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                             "#NAME?", "#NUM!",   "#NULL!"};
constexpr ByteSet filler(" \t,;|\"-=_*+:`~");

// "#" also begins a spreadsheet's error values, and heads a column of row numbers.
bool is_comment(std::string_view line, char delimiter) {
  // A spreadsheet quotes a comment that has a comma in it.
  if (line.starts_with("\"# ") || line.starts_with("// ") || line.starts_with("```")) return true;
  if (!line.starts_with('#')) return false;
  const std::string_view cell = line.substr(0, line.find(delimiter));
  if (cell.size() == line.size() || delimiter == ' ') return true;
  if (cell == "#") return line.find('.') != std::string_view::npos;
  return std::find(std::begin(error_values), std::end(error_values), cell) == std::end(error_values);
}

bool says_nothing(std::string_view line, char delimiter) {
  line = trim_pasted(line);
  return filler.span(line) == line.size() || is_comment(line, delimiter);
}

}  // namespace

RowReader::RowReader(char delimiter) : delimiter_(delimiter), parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), CSV_STRICT);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(delimiter));
}

RowReader::~RowReader() { csv_free(parser_.get()); }

std::size_t RowReader::read(std::string_view text) {
  row_.line = next_line_++;
  row_.text = text.substr(0, text.find('\n'));
  row_.cells.clear();
  row_.quoted = false;
  if (!says_nothing(row_.text, delimiter_)) {
    const bool is_csv = delimiter_ != whole_lines && delimiter_ != ' ';
    row_.quoted = is_csv && row_.text.find('"') != std::string_view::npos && unquote(text);
    if (!row_.quoted) split();
  }
  return std::min(row_.text.size() + 1, text.size());
}

void RowReader::split() {
  if (delimiter_ == whole_lines) return row_.cells.push_back(row_.text);
  for (std::string_view rest = row_.text; !rest.empty();) {
    const std::string_view cell = ascii::take_until(rest, delimiter_);
    if (delimiter_ != ' ' || !cell.empty()) row_.cells.push_back(cell);
  }
  if (delimiter_ != ' ' && row_.text.ends_with(delimiter_))
    row_.cells.push_back(row_.text.substr(row_.text.size()));
}

// False for a row that breaks the rules of CSV, so that a stray quote cannot swallow the rows below it.
bool RowReader::unquote(std::string_view text) {
  const auto on_cell = [](void* cell, std::size_t size, void* self) noexcept {
    auto& reader = *static_cast<RowReader*>(self);
    reader.unquoted_ += std::string_view(static_cast<const char*>(cell), size);
    reader.ends_.push_back(reader.unquoted_.size());
  };
  const auto on_row = [](int, void* self) { static_cast<RowReader*>(self)->row_ended_ = true; };
  const auto parse = [&](std::string_view piece) {
    return csv_parse(parser_.get(), piece.data(), piece.size(), on_cell, on_row, this) == piece.size();
  };
  unquoted_.clear();
  ends_.clear();
  row_ended_ = false;

  std::string_view rest = text;
  std::string_view line;
  std::size_t lines = 0;
  for (; !row_ended_ && !rest.empty() && lines < max_lines_in_row; ++lines) {
    line = ascii::take_until(rest, '\n');
    if (!parse(line) || !parse("\n")) break;
  }
  csv_fini(parser_.get(), nullptr, nullptr, nullptr);
  if (!row_ended_) return false;

  row_.text = {text.data(), line.data() + line.size()};
  next_line_ += lines - 1;
  std::size_t start = 0;
  for (const std::size_t end : ends_) {
    row_.cells.push_back(std::string_view(unquoted_).substr(start, end - start));
    start = end;
  }
  return true;
}

}  // namespace seine
