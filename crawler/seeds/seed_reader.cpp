#include "crawler/seeds/seed_reader.hpp"

#include <algorithm>

#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "crawler/seeds/other_formats.hpp"
#include "crawler/seeds/row_reader.hpp"
#include "crawler/seeds/seed_layout.hpp"
#include "crawler/seeds/seed_text.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {
namespace {

using ascii::npos;

// In a plain list a space may as well begin a remark, unless what follows it ends as a file's name does.
bool may_have_remark(std::string_view seed) {
  if (seed.find(' ') == npos) return false;
  const std::string_view last_word = seed.substr(seed.rfind(' ') + 1);
  return last_word.ends_with('.') || last_word.find_first_of("./=") == npos;
}

// Hands each row to the handlers, as a seed or as a bad line.
class RowJudge {
 public:
  RowJudge(const SeedLayout& layout, const SeedHandlers& handlers) : layout_(layout), handlers_(handlers) {}

  void judge(const Row& row) {
    if (row.cells.empty()) return;
    const std::string_view seed = unwrap_seed(url_cell(row));
    const std::string_view fault = read_seed(seed, url_);
    if (row.line < layout_.first_line) {
      if (fault.empty()) refuse(row, "stands above the header");
    } else if (!fault.empty()) {
      if (is_furniture(row, seed)) return;
      refuse(row, seed.empty() ? "has no URL in column " + std::to_string(layout_.column + 1)
                               : std::string(fault));
    } else if (layout_.delimiter == RowReader::whole_lines && may_have_remark(seed)) {
      refuse(row, more_than_a_url);
    } else if (may_be_cut(row, seed)) {
      refuse(row, "has more cells than the other rows; put quotes around its URL");
    } else {
      accept(row, seed);
    }
  }

  void refuse(const Row& row, std::string_view why) const {
    handlers_.bad_line(row.line, excerpt_without_password(row.text), why);
  }

 private:
  std::string_view url_cell(const Row& row) const {
    if (row.cells.size() == 1) return row.cells.front();  // also a bare URL that was added to a table
    if (layout_.column >= row.cells.size()) return {};
    const std::string_view cell = row.cells[layout_.column];
    if (row.quoted || layout_.column + 1 != layout_.width || !has_surplus(row)) return cell;
    // In the last column, a URL whose own commas were not quoted runs to the end of the line.
    const std::string_view rest = trim_pasted({cell.data(), row.text.data() + row.text.size()});
    return rest.find_first_of(" \t") == npos && !cell.ends_with('/') && is_seed(rest) ? rest : cell;
  }

  // A row of totals, or the header that joined exports repeat.
  bool is_furniture(const Row& row, std::string_view cell) const {
    if (names_urls(cell) || (!cell.empty() && cell == layout_.heading)) return true;
    return row.cells.size() > 1 && ascii::same(trim_pasted(row.cells.front()), "total");
  }

  bool has_surplus(const Row& row) const {
    return row.cells.size() > layout_.width && !trim_pasted(row.cells[layout_.width]).empty();
  }

  bool may_be_cut(const Row& row, std::string_view seed) const {
    const bool in_urls = layout_.delimiter == ',' || layout_.delimiter == ';';
    return in_urls && has_surplus(row) && seed.find('?') != npos && seed.find(layout_.delimiter) == npos;
  }

  void accept(const Row& row, std::string_view seed) const {
    const auto found = seed.find('@') != npos ? url_credentials(seed) : std::nullopt;
    if (found && handlers_.credentials) handlers_.credentials(url_, found->first, found->second);
    if (handlers_.seed_row) handlers_.seed_row(row.line, found ? url_ : seed);
    handlers_.seed(url_);
  }

  const SeedLayout& layout_;
  const SeedHandlers& handlers_;
  std::string url_;
};

SeedLayout layout_of(TextFile& file) {
  return find_layout(file.window().substr(0, TextFile::lookahead), file.name());
}

void read_rows(TextFile& file, const SeedLayout& layout, const SeedHandlers& handlers) {
  RowReader rows(layout.delimiter);
  RowJudge judge(layout, handlers);
  for (std::string_view text = file.window(); !text.empty(); text = file.window()) {
    const std::size_t length = rows.read(text.substr(0, TextFile::lookahead));
    if (rows.row().text.size() < TextFile::lookahead) {
      judge.judge(rows.row());
      file.take(length);
    } else {
      judge.refuse(rows.row(), "longer than 256 KiB");
      file.skip_line();
    }
  }
}

}  // namespace

void read_seeds(const std::string& path, const SeedHandlers& handlers) {
  try {
    TextFile file(path, "the seed list");
    refuse_other_formats(file);
    read_rows(file, layout_of(file), handlers);
  } catch (const UnreadableText& error) {
    throw UsageError(error.what());
  }
}

void read_pasted_seeds(std::string_view text, const SeedHandlers& handlers) {
  TextFile file(TextFile::Pasted{text}, "in the box");
  SeedLayout layout = layout_of(file);
  if (!names_urls(layout.heading)) layout = {layout.delimiter, layout.column, layout.width};
  read_rows(file, layout, handlers);
}

std::string typed_url(const std::string& typed) {
  if (auto url = seed_url(typed)) return std::move(*url);
  const std::string shown =
      typed.find('@') == std::string::npos ? typed : "..." + typed.substr(typed.rfind('@'));
  throw UsageError('"' + printable(shown) + "\" is neither an http or https URL nor a host name");
}

}  // namespace seine
