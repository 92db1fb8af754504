#include "crawler/seeds/seed_layout.hpp"

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "base/ascii.hpp"
#include "base/usage_error.hpp"
#include "crawler/seeds/seed_text.hpp"

namespace seine {
namespace {

using ascii::npos;
constexpr std::size_t max_sample_rows = 500;
constexpr std::ptrdiff_t max_title_rows = 30;

// 3 for "URL", 2 for "Domain", 1 for "Logo URL", 0 for "Name".
int heading_rank(std::string_view cell) {
  static const std::string words =
      "(urls?|uri|links?|(web ?)?(sites?|address)|web|domains?|hosts?|host ?name|origin|(home ?)?page)";
  static const RE2 sure(" *((seed|start) ?url|urls?|seeds?) *"), likely(" *" + words + " *"),
      possible("\\b" + words + "\\b|url *$");
  if (cell.size() > 40 || cell.find("://") != npos || is_seed(cell)) return 0;
  std::string letters = ascii::lower(cell);
  std::ranges::replace_if(letters, std::not_fn(ascii::is_letter), ' ');
  if (RE2::FullMatch(letters, sure)) return 3;
  if (RE2::FullMatch(letters, likely)) return 2;
  return RE2::PartialMatch(letters, possible) ? 1 : 0;
}

struct SampleRow {
  std::uint64_t line = 0;
  std::string_view text;
  std::vector<std::string> cells;
  bool has_seed = false;

  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? unwrap_seed(cells[column]) : "";
  }
};

// The first rows of a list, as one delimiter cuts them.
struct Sample {
  char delimiter;
  SampleRow header;                  // without cells if there is none
  std::vector<SampleRow> rows;       // below the header
  std::vector<SampleRow> seed_rows;  // those of them that have a seed
  std::size_t seeds_found = 0;       // rows with a seed, also above the header
  std::size_t width = 1;

  Sample(std::string_view text, char with) : delimiter(with) {
    for (std::uint64_t line = 1; !text.empty() && rows.size() < max_sample_rows;) {
      SampleRow row{line, first_row(text, delimiter)};
      text.remove_prefix(std::min(row.text.size() + 1, text.size()));
      line += 1 + std::ranges::count(row.text, '\n');
      row.cells = cells_of(row.text, delimiter);
      row.has_seed = std::ranges::any_of(row.cells, is_seed);
      seeds_found += row.has_seed ? 1 : 0;
      if (!row.cells.empty()) rows.push_back(std::move(row));
    }
    find_header();
    std::erase_if(rows, [&](const SampleRow& row) { return row.line <= header.line; });
    std::ranges::copy_if(rows, std::back_inserter(seed_rows), &SampleRow::has_seed);
    std::map<std::size_t, std::size_t> widths;
    for (const SampleRow& row : seed_rows) {
      if (++widths[row.cells.size()] > widths[width]) width = row.cells.size();
    }
    if (header.cells.size() > 1) width = header.cells.size();
  }

  // The header is the row without a seed that best names a column with seeds below it. Up to two rows such as
  // "Source,https://…" may stand above it, if more seeds stand below.
  void find_header() {
    int best_rank = 1;
    std::ptrdiff_t seeds_above = 0;
    for (auto row = rows.begin(); row != rows.end() && row - rows.begin() < max_title_rows; ++row) {
      if (row->has_seed && (header.line != 0 || row->cells.size() == 1 || ++seeds_above > 2)) return;
      if (row->has_seed) best_rank = 2;
      for (std::size_t column = 0; column < row->cells.size() && !row->has_seed; ++column) {
        const int rank = heading_rank(row->cell(column));
        const auto has_seed = [&](const SampleRow& below) { return is_seed(below.cell(column)); };
        if (rank < best_rank || std::count_if(row, rows.end(), has_seed) <= seeds_above) continue;
        best_rank = rank;
        header = *row;
      }
    }
  }

  std::size_t count(const auto& test) const { return std::ranges::count_if(seed_rows, test); }
};

// Whether the row cannot be just one URL that has the delimiter in it.
bool is_table_row(const SampleRow& row, char delimiter) {
  if (row.cells.size() < 2) return false;
  if (!is_seed(row.cells[0])) return true;
  if (delimiter == ' ') return false;
  const bool second_url = has_web_scheme(row.cells[1]) && row.cells[0].find('?') == npos;
  return delimiter == '\t' || second_url || row.cells.back().empty() || !is_seed(row.text) ||
         row.text.find('"') != npos || unwrap_seed(row.text).find(' ') != npos;
}

// What shows that a sample is a table, from the weakest up. "https://example.org/a,b" alone shows nothing.
enum class Evidence { none, file_name, rows, header };

Evidence evidence_of(const Sample& sample, std::size_t cut_rows, const std::string& file_name) {
  const std::size_t all = sample.seed_rows.size();
  const std::size_t sure = sample.count([&](auto& row) { return is_table_row(row, sample.delimiter); });
  if (sample.delimiter == ' ') return sure * 2 > all ? Evidence::rows : Evidence::none;
  if (sample.header.cells.size() > 1 && (sure > 0 || cut_rows * 2 > all)) return Evidence::header;
  if (sure * 2 > all) return Evidence::rows;

  const auto is_full = [&](const SampleRow& row) { return row.cells.size() == sample.width; };
  if (cut_rows == 0 || sample.count(is_full) < all) return Evidence::none;
  const auto first = std::ranges::find_if(sample.rows, &SampleRow::has_seed);
  const bool headless = sample.header.cells.empty();
  if (headless && first != sample.rows.begin() && is_full(first[-1])) return Evidence::header;
  if (sure > 0) return Evidence::rows;
  const std::string name = ascii::lower(file_name);
  const bool named_csv = name.ends_with(".csv") || name.ends_with(".csv.gz");
  return headless && named_csv && sample.delimiter != '|' ? Evidence::file_name : Evidence::none;
}

// The delimiter that cuts the most rows wins, and then the one with the best evidence.
Sample choose_delimiter(std::string_view start, const std::string& file_name) {
  Sample best(start, no_delimiter);
  std::pair best_merit(std::size_t{0}, Evidence::none);
  for (const char delimiter : {'\t', ',', ';', '|', ' '}) {
    if (start.find(delimiter) == npos || (delimiter == ' ' && best.delimiter != no_delimiter)) continue;
    Sample sample(start, delimiter);
    const std::size_t cut_rows = sample.count([](const SampleRow& row) { return row.cells.size() > 1; });
    const std::pair merit(cut_rows, evidence_of(sample, cut_rows, file_name));
    if (merit.second == Evidence::none || merit <= best_merit || sample.seeds_found < best.seeds_found)
      continue;
    best_merit = merit;
    best = std::move(sample);
  }
  const auto is_cut_in_query = [](const SampleRow& row) { return row.cells[0].find('?') != npos; };
  if (best_merit.second != Evidence::file_name || !std::ranges::all_of(best.rows, is_cut_in_query))
    return best;
  throw UsageError(fmt::format(R"(the seed list {} is ambiguous: the "{}" in line {} may or may not be part )"
                               R"(of the URL. Add a header line, and name the URL column "url")",
                               file_name, best.delimiter, best.rows[0].line));
}

// The heading decides first, then a column that is mostly filled, then whole URLs over host names.
std::size_t choose_column(const Sample& sample, const std::string& file_name) {
  std::size_t columns = 1;
  for (const SampleRow& row : sample.seed_rows) columns = std::max(columns, row.cells.size());
  std::vector<std::tuple<bool, int, bool, bool>> merits;
  for (std::size_t column = 0; column < columns; ++column) {
    const std::size_t seeds = sample.count([&](auto& row) { return is_seed(row.cell(column)); });
    const std::size_t urls = sample.count([&](auto& row) { return has_web_scheme(row.cell(column)); });
    merits.emplace_back(seeds > 0, heading_rank(sample.header.cell(column)),
                        seeds * 2 > sample.seed_rows.size(), urls * 2 > seeds);
  }
  const std::size_t best = std::ranges::max_element(merits) - merits.begin();
  for (std::size_t other = best + 1; other < columns; ++other) {
    const auto differs = [&](const SampleRow& row) { return row.cell(best) != row.cell(other); };
    if (merits[other] != merits[best] || sample.count(differs) == 0) continue;
    throw UsageError(
        fmt::format("the seed list {} is ambiguous: columns {} and {} both hold URLs. "
                    R"(Add a header line, and name only one of them "url")",
                    file_name, best + 1, other + 1));
  }
  return best;
}

// A title is skipped in silence. A mistyped URL, and a numbered row without one, have to be reported.
bool is_title(const SampleRow& row, std::size_t column) {
  static const RE2 mistyped_url(R"(^"?(www\.|[^\s,;]*(:/|//|@|[\x80-\xFF]\S*\.)))", RE2::Latin1);
  const std::string cell(row.cell(column));
  const bool numbered = column > 0 && !cell.empty() && is_number(row.cell(0));
  return !row.has_seed && !numbered && !is_seed(cell.substr(0, cell.find_first_of(" ,;"))) &&
         !RE2::PartialMatch(cell, mistyped_url);
}

std::uint64_t first_line_of_seeds(const Sample& sample, std::size_t column) {
  if (sample.header.line != 0) return sample.header.line + 1;
  const bool only_a_header = sample.rows.size() == 1 && heading_rank(sample.rows[0].cell(column)) > 0;
  if (only_a_header) return sample.rows[0].line + 1;
  const auto first = std::ranges::find_if(sample.rows, [&](auto& row) { return !is_title(row, column); });
  return first != sample.rows.end() && first - sample.rows.begin() < max_title_rows ? first->line : 1;
}

}  // namespace

bool is_url_heading(std::string_view cell) { return heading_rank(cell) >= 2; }

SeedLayout find_layout(std::string_view start, const std::string& file_name) {
  const Sample sample = choose_delimiter(start, file_name);
  const std::size_t column = choose_column(sample, file_name);
  return {sample.delimiter, column, sample.width, first_line_of_seeds(sample, column),
          std::string(sample.header.cell(column))};
}

}  // namespace seine
