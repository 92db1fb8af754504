#include "crawler/seeds/csv_rows.hpp"

#include <csv.h>

#include <algorithm>

#include "base/ascii.hpp"
#include "crawler/seeds/seed_text.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine {
namespace {

using Cells = std::vector<std::string>;

bool has_csv_quotes(std::string_view row, char delimiter) {
  return delimiter != no_delimiter && delimiter != ' ' && row.find('"') != ascii::npos;
}

// None for a row that breaks the rules of CSV, so that a stray quote cannot swallow the rows below it.
Cells parse_csv(std::string_view row, char delimiter) {
  const auto add = [](void* cell, std::size_t size, void* cells) noexcept {
    static_cast<Cells*>(cells)->emplace_back(std::string_view(static_cast<const char*>(cell), size));
  };
  Cells cells;
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
  const bool valid = csv_parse(&parser, row.data(), row.size(), add, nullptr, &cells) == row.size() &&
                     csv_fini(&parser, add, nullptr, &cells) == 0;
  csv_free(&parser);
  if (!valid) cells.clear();
  return cells;
}

}  // namespace

bool is_blank_or_comment(std::string_view row, char delimiter) {
  static constexpr ByteSet filler(" \t,;|\"-=_*+:`~");
  row = trim_blanks(row);
  // A spreadsheet quotes a comment that has a comma in it.
  if (filler.span(row) == row.size() || row.starts_with("\"# ") || row.starts_with("// ") ||
      row.starts_with("```"))
    return true;
  if (!row.starts_with('#')) return false;
  // In a table, "#" also heads a column of row numbers, and starts error values such as #N/A and #REF!.
  const std::string_view cell = row.substr(0, row.find(delimiter));
  if (cell.size() == row.size() || delimiter == ' ') return true;
  if (cell == "#") return row.find('.') != ascii::npos;
  return cell != "#N/A" && cell != "#NAME?" && (!cell.ends_with('!') || cell.find(' ') != ascii::npos);
}

std::string_view first_row(std::string_view text, char delimiter) {
  constexpr int max_lines = 200;
  const std::string_view line = text.substr(0, text.find('\n'));
  if (!has_csv_quotes(line, delimiter) || is_blank_or_comment(line, delimiter)) return line;
  std::string_view row = line;
  for (int lines = 1; std::ranges::count(row, '"') % 2 != 0; ++lines) {
    if (lines == max_lines || row.size() == text.size()) return line;
    row = text.substr(0, text.find('\n', row.size() + 1));
  }
  return row.size() == line.size() || parse_csv(row, delimiter).empty() ? line : row;
}

// A title may follow a tab. A second URL stays, so that it is reported and not dropped.
std::string_view only_cell(std::string_view row) {
  row = ascii::trim(row);
  const std::size_t tab = row.find('\t');
  return row.find("://", tab) == ascii::npos ? row.substr(0, tab) : row;
}

Cells cells_of(std::string_view row, char delimiter) {
  if (is_blank_or_comment(row, delimiter)) return {};
  if (delimiter == no_delimiter) return {std::string(only_cell(row))};
  Cells cells = has_csv_quotes(row, delimiter) ? parse_csv(row, delimiter) : Cells();
  if (!cells.empty()) return cells;
  for (std::string_view rest = row; !rest.empty();) cells.emplace_back(ascii::take_until(rest, delimiter));
  if (row.ends_with(delimiter)) cells.emplace_back();
  if (delimiter == ' ') std::erase(cells, "");
  return cells;
}

}  // namespace seine
