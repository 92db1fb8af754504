#include "crawler/seeds/seed_reader.hpp"

#include <algorithm>

#include "base/ascii.hpp"
#include "base/usage_error.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {
namespace {

using ascii::npos;

constexpr std::string_view json_advice = "is JSON; use one URL per line, or CSV";
constexpr std::string_view html_advice = "is a web page; `seine links` prints its links as a list";
constexpr std::pair<std::string_view, std::string_view> unsupported_formats[] = {
    {"PK\x03\x04", "is a zip archive or a workbook such as .xlsx; unpack it, or save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "is an .xls or .doc file; save it as CSV or plain text"},
    {"{\\rtf", "is rich text (RTF); save it as plain text"},
    {"%PDF-", "is a PDF file; save its URLs as plain text"},
    {"\x28\xB5\x2F\xFD", "is compressed with zstd; unpack it, or pipe it to --seeds -"},
    {"\3757zXZ", "is compressed with xz; unpack it, or pipe it to --seeds -"},
    {"BZh91AY", "is compressed with bzip2; unpack it, or pipe it to --seeds -"},
    {"{\"", json_advice},
    {"{\n", json_advice},
    {"[\"", json_advice},
    {"[{", json_advice},
    {"[\n", json_advice},
    {"<?xml", "is XML; use one URL per line, or CSV"},
    {"<!doctype html", html_advice},
    {"<html", html_advice},
};

// The cell that should hold the row's URL.
std::string_view url_cell(std::string_view row, const std::vector<std::string>& cells,
                          const SeedLayout& layout) {
  if (cells.size() == 1) return cells.front();  // also a bare URL that was added to a table
  if (layout.column >= cells.size()) return {};
  const std::string& cell = cells[layout.column];
  if (layout.column + 1 != layout.width || cells.size() == layout.width) return cell;
  // In the last column, a URL whose own commas were not quoted runs to the end of the line.
  std::string_view rest = row;
  for (std::size_t i = 0; i < layout.column; ++i) ascii::take_until(rest, layout.delimiter);
  const bool runs_on = row.find('"') == npos && trim_blanks(rest).find_first_of(" \t") == npos &&
                       !cell.ends_with('/') && !trim_blanks(cells[layout.width]).empty() && is_seed(rest);
  return runs_on ? rest : cell;
}

// Why a valid URL may not be the one that was meant, if so.
std::string_view doubt_about(std::string_view seed, const std::vector<std::string>& cells,
                             const SeedLayout& layout) {
  if (const std::size_t space = seed.rfind(' '); space != npos && layout.delimiter == no_delimiter) {
    // A space is part of the URL only if what follows looks like the end of a file name or a query.
    if (seed.ends_with('.') || seed.find_first_of("./=", space) == npos) return text_after_url;
  }
  const bool cut_in_query = (layout.delimiter == ',' || layout.delimiter == ';') &&
                            cells.size() > layout.width && !trim_blanks(cells[layout.width]).empty() &&
                            seed.find('?') != npos && seed.find(layout.delimiter) == npos;
  return cut_in_query ? "more cells than in the other rows; put the URL in quotes" : "";
}

}  // namespace

SeedReader::SeedReader(const std::string& path) try : file_(path, "the seed list") {
  for (const auto& [start, advice] : unsupported_formats) {
    if (ascii::starts_with(file_.window(), start))
      throw UsageError("the seed list " + name() + " " + std::string(advice));
  }
  if (file_.looks_binary()) {
    throw UsageError("the seed list " + name() +
                     " is binary, or UTF-16 without a byte order mark; save it as UTF-8 text");
  }
  layout_ = find_layout(file_.window().substr(0, TextFile::lookahead), name());
} catch (const UnreadableText& error) {
  throw UsageError(error.what());
}

SeedReader::SeedReader(TextFile::Pasted pasted)
    : file_(pasted, "in the form"),
      layout_(find_layout(file_.window().substr(0, TextFile::lookahead), name())) {
  if (!is_url_heading(layout_.heading)) layout_ = {layout_.delimiter, layout_.column, layout_.width};
}

bool SeedReader::next(RawSeedRow& row) try {
  const std::string_view text = file_.window().substr(0, TextFile::lookahead);
  if (text.empty()) return false;
  row.line = next_line_++;
  row.text = first_row(text, layout_.delimiter);
  if (layout_.delimiter != no_delimiter) next_line_ += std::ranges::count(row.text, '\n');
  file_.take(row.text.size());
  file_.skip_line();
  return true;
} catch (const UnreadableText& error) {
  throw UsageError(error.what());
}

bool SeedReader::parse(const RawSeedRow& raw, SeedRow& row) const {
  const auto reject = [&](std::string_view why) {
    row = {raw.line, "", excerpt_without_password(raw.text), std::string(why)};
    return true;
  };
  if (raw.text.size() >= TextFile::lookahead) return reject("longer than 256 KiB");
  const bool is_table = layout_.delimiter != no_delimiter;
  const auto cells = is_table ? cells_of(raw.text, layout_.delimiter) : std::vector<std::string>();
  if (is_table ? cells.empty() : is_blank_or_comment(raw.text, no_delimiter)) return false;

  const std::string_view seed =
      unwrap_seed(is_table ? url_cell(raw.text, cells, layout_) : only_cell(raw.text));
  const std::string_view error = read_seed(seed, row.url);
  if (raw.line < layout_.first_line) return error.empty() && reject("above the header line");
  if (!error.empty()) {
    // Exports that were joined repeat their header.
    const bool is_header = is_url_heading(seed) || (!seed.empty() && seed == layout_.heading);
    if (is_header || (cells.size() > 1 && ascii::same(trim_blanks(cells.front()), "total"))) return false;
    return seed.empty() ? reject("no URL in column " + std::to_string(layout_.column + 1)) : reject(error);
  }
  if (const std::string_view doubt = doubt_about(seed, cells, layout_); !doubt.empty()) return reject(doubt);
  row.line = raw.line;
  row.refusal.clear();
  row.credentials = seed.find('@') != npos ? url_credentials(seed) : std::nullopt;
  row.written.clear();
  if (!row.credentials && seed != row.url) row.written = seed;
  return true;
}

}  // namespace seine
