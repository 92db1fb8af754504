#include "crawler/seeds/seed_layout.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "base/ascii.hpp"
#include "base/usage_error.hpp"
#include "crawler/seeds/seed_text.hpp"

namespace seine {
namespace {

using ascii::npos;
constexpr std::size_t sample_rows = 500;
constexpr std::size_t max_title_rows = 30;

constexpr std::string_view sure_headings[] = {"url", "urls", "seed", "seeds", "seedurl", "starturl"};
constexpr std::string_view headings[] = {
    "url",     "urls", "uri",   "link",     "links", "website", "websites", "site", "sites",    "domain",
    "domains", "host", "hosts", "hostname", "web",   "origin",  "address",  "page", "homepage", "webaddress"};

// 3 for "URL", 2 for "Domain", 1 for "Logo URL", 0 for "Name".
int heading_rank(std::string_view cell) {
  const auto among = [](const auto& list, std::string_view word) {
    return std::find(std::begin(list), std::end(list), word) != std::end(list);
  };
  cell = unwrap_seed(cell);
  if (cell.size() > 40 || cell.find("://") != npos || is_seed(cell)) return 0;
  std::string words = ascii::lower(cell);
  std::replace_if(
      words.begin(), words.end(), [](char c) { return !ascii::is_letter(c); }, ' ');
  bool has_heading = false;
  for (std::string_view rest = words; !rest.empty();)
    has_heading |= among(headings, ascii::take_until(rest, ' '));
  std::erase(words, ' ');
  if (among(sure_headings, words)) return 3;
  if (among(headings, words)) return 2;
  return has_heading || words.ends_with("url") ? 1 : 0;
}

struct SampleRow {
  std::uint64_t line = 0;
  bool quoted = false;
  std::vector<std::string> cells;
  std::vector<bool> seeds;

  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : "";
  }
  bool seed_in(std::size_t column) const { return column < seeds.size() && seeds[column]; }
  bool has_seed() const { return std::find(seeds.begin(), seeds.end(), true) != seeds.end(); }
};

// The first rows of a list, as one delimiter cuts them.
struct Reading {
  char delimiter;
  std::vector<SampleRow> rows;  // below the header
  std::optional<SampleRow> header;
  std::size_t seed_rows = 0;
  std::size_t width = 1;

  Reading(std::string_view text, char with) : delimiter(with) {
    RowReader reader(delimiter);
    while (!text.empty() && rows.size() < sample_rows) {
      text.remove_prefix(reader.read(text));
      const Row& row = reader.row();
      if (row.cells.empty()) continue;
      rows.push_back({row.line, row.quoted, {row.cells.begin(), row.cells.end()}, {}});
      for (const std::string_view cell : row.cells) rows.back().seeds.push_back(is_seed(cell));
    }
    find_header();
    std::map<std::size_t, std::size_t> widths;
    for (const SampleRow& row : rows) {
      if (!row.has_seed()) continue;
      ++seed_rows;
      if (++widths[row.cells.size()] > widths[width]) width = row.cells.size();
    }
    if (header && header->cells.size() > 1) width = header->cells.size();
  }

  // The header is the row without a seed that best names a column with seeds below it. Lines such as
  // "Source,https://…" may stand above it, but not more seeds than stand below.
  void find_header() {
    std::size_t best_row = 0;
    int best_rank = 0;
    std::size_t seeds_above = 0;
    for (std::size_t i = 0; i < std::min(rows.size(), max_title_rows) && seeds_above <= 2; ++i) {
      if (rows[i].has_seed()) {
        if (best_rank > 0 || rows[i].cells.size() == 1) break;
        ++seeds_above;
        continue;
      }
      for (std::size_t column = 0; column < rows[i].cells.size(); ++column) {
        const int rank = heading_rank(rows[i].cells[column]);
        if (rank < std::max(best_rank, seeds_above > 0 ? 2 : 1) || count_seeds(column, i) <= seeds_above)
          continue;
        best_rank = rank;
        best_row = i;
      }
    }
    if (best_rank == 0) return;
    header = rows[best_row];
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(best_row) + 1);
  }

  std::size_t count_seeds(std::size_t column, std::size_t from = 0) const {
    return static_cast<std::size_t>(std::count_if(rows.begin() + static_cast<std::ptrdiff_t>(from),
                                                  rows.end(),
                                                  [&](const SampleRow& row) { return row.seed_in(column); }));
  }
};

// Whether the delimiter cannot be part of this row's URL.
bool is_plainly_cut(const SampleRow& row, char delimiter) {
  if (row.cells.size() < 2 || !row.has_seed()) return false;
  if (!row.seed_in(0)) return true;
  if (delimiter == ' ') return false;
  if (row.quoted || delimiter == '\t' || row.cells.back().empty()) return true;
  std::string joined;
  for (const std::string& cell : row.cells) joined.append(cell) += delimiter;
  joined.pop_back();
  const bool second_url = has_web_scheme(row.cells[1]) && row.cells[0].find('?') == npos;
  return second_url || unwrap_seed(joined).find(' ') != npos || !is_seed(joined);
}

bool is_named_csv(std::string_view name) {
  const std::string lower = ascii::lower(name);
  return lower.ends_with(".csv") || lower.ends_with(".csv.gz");
}

// How many rows speak for this reading being a table. "https://example.org/a,b" can be one URL or two cells,
// and alone speaks for nothing.
std::size_t support_for_table(const Reading& reading, const std::string& file_name) {
  const auto count = [&](auto test) {
    return static_cast<std::size_t>(std::count_if(reading.rows.begin(), reading.rows.end(), test));
  };
  const std::size_t cut = count([](const SampleRow& row) { return row.has_seed() && row.cells.size() > 1; });
  const std::size_t plain =
      count([&](const SampleRow& row) { return is_plainly_cut(row, reading.delimiter); });
  if (reading.delimiter != ' ' && reading.header && reading.header->cells.size() > 1 && plain > 0) return cut;
  if (cut * 2 <= reading.seed_rows) return 0;
  if (plain * 2 > reading.seed_rows) return cut;
  if (reading.delimiter == ' ') return 0;

  const auto is_full = [&](const SampleRow& row) {
    return row.has_seed() && row.cells.size() == reading.width;
  };
  const bool regular = count(is_full) == reading.seed_rows;
  const auto first = std::find_if(reading.rows.begin(), reading.rows.end(), is_full);
  const bool has_header =
      reading.header ? reading.header->cells.size() > 1
                     : regular && first != reading.rows.begin() && first[-1].cells.size() == reading.width;
  if (has_header || (regular && plain > 0)) return cut;
  if (!regular || reading.header || reading.delimiter == '|' || !is_named_csv(file_name)) return 0;
  if (count([](const SampleRow& row) { return row.cell(0).find('?') == npos; }) > 0) return cut;
  throw UsageError("the seed list " + file_name + " is ambiguous: the \"" + reading.delimiter +
                   "\" in line " + std::to_string(first->line) +
                   " may end the URL or belong to it. Add a header line that names each column, "
                   "the URLs' as \"url\"");
}

// A heading decides first, then whole URLs win over host names. Columns with few seeds are remarks.
std::size_t choose_column(const Reading& reading, const std::string& file_name) {
  std::map<std::size_t, std::pair<std::size_t, std::size_t>> counts;  // seeds, and those with a scheme
  std::size_t most = 0;
  for (const SampleRow& row : reading.rows) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      if (!row.seed_in(column)) continue;
      most = std::max(most, ++counts[column].first);
      counts[column].second += has_web_scheme(unwrap_seed(row.cells[column])) ? 1 : 0;
    }
  }
  std::size_t best = 0;
  std::optional<std::size_t> rival;
  std::tuple best_merit(-1, false, false);
  for (const auto& [column, count] : counts) {
    const std::tuple merit(reading.header ? heading_rank(reading.header->cell(column)) : 0,
                           count.first * 2 > most, count.second * 2 > count.first);
    const auto differs = [&, other = column](const SampleRow& row) {
      return row.cell(best) != row.cell(other);
    };
    if (merit > best_merit) {
      best_merit = merit;
      best = column;
      rival.reset();
    } else if (merit == best_merit && !rival &&
               std::any_of(reading.rows.begin(), reading.rows.end(), differs)) {
      rival = column;
    }
  }
  if (!rival) return best;
  throw UsageError("the seed list " + file_name + " is ambiguous: columns " + std::to_string(best + 1) +
                   " and " + std::to_string(*rival + 1) +
                   " both hold URLs. Give one URL a line, or name just one column \"url\" in a header line");
}

// A URL that went wrong, which no title or heading is.
bool is_failed_seed(std::string_view cell) {
  cell = unwrap_seed(cell);
  cell.remove_prefix(cell.starts_with('"') ? 1 : 0);
  const std::string_view word = cell.substr(0, cell.find_first_of(" \t,;\""));
  return is_seed(word) || word.find(":/") != npos || word.find("//") != npos ||
         ascii::starts_with(word, "www.") || ascii::starts_with(word, "mailto:") ||
         (!is_utf8(word) && word.find('.') != npos) || (word.size() == cell.size() && word.find('@') != npos);
}

// A row of a ranking, whatever stands in place of its URL. A title does not fill the columns so.
bool is_numbered_row(const SampleRow& row, std::size_t column, std::size_t width) {
  const std::string_view first = trim_pasted(row.cell(0));
  return column > 0 && row.cells.size() == width && !trim_pasted(row.cell(column)).empty() &&
         !first.empty() && std::all_of(first.begin(), first.end(), ascii::is_digit);
}

std::uint64_t first_line_of_seeds(const Reading& reading, std::size_t column) {
  if (reading.header) return reading.header->line + 1;
  const bool only_a_header = reading.rows.size() == 1 && heading_rank(reading.rows[0].cell(column)) > 0;
  if (only_a_header) return reading.rows[0].line + 1;
  for (std::size_t i = 0; i < std::min(reading.rows.size(), max_title_rows); ++i) {
    const SampleRow& row = reading.rows[i];
    if (row.has_seed() || is_failed_seed(row.cell(column)) || is_numbered_row(row, column, reading.width))
      return row.line;
  }
  return 1;
}

}  // namespace

bool names_urls(std::string_view cell) { return heading_rank(cell) >= 2; }

SeedLayout find_layout(std::string_view start, const std::string& file_name) {
  Reading best(start, RowReader::whole_lines);
  std::size_t best_support = 0;
  for (const char delimiter : {'\t', ',', ';', '|', ' '}) {
    if (start.find(delimiter) == npos || (delimiter == ' ' && best_support > 0)) continue;
    Reading reading(start, delimiter);
    // A table must not lose seeds that a plain reading finds.
    const std::size_t support =
        reading.seed_rows < best.seed_rows ? 0 : support_for_table(reading, file_name);
    if (support <= best_support) continue;
    best_support = support;
    best = std::move(reading);
  }
  const std::size_t column = choose_column(best, file_name);
  const std::string_view heading = best.header ? trim_pasted(best.header->cell(column)) : "";
  return {best.delimiter, column, best.width, first_line_of_seeds(best, column), std::string(heading)};
}

}  // namespace seine
