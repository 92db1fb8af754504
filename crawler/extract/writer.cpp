#include "crawler/extract/writer.hpp"

#include <utility>

#include "base/ascii.hpp"
#include "base/parse_number.hpp"
#include "crawler/extract/inline_text.hpp"
#include "crawler/parse/html/plain_text.hpp"

namespace seine::extract {
namespace {

using Place = InlineText::Place;

constexpr std::size_t deepest_indent = 16;  // of lists and quotes
constexpr std::size_t most_columns = 100;   // that empty cells fill
constexpr std::size_t longest_link = 10'000;
constexpr std::size_t most_bytes_of_links = 32 << 20;  // a link is repeated in each of its paragraphs

// Highlighters name it in a class of the code, of the listing, or of an element around it.
std::string language_in(const Document& document, NodeId id) {
  const auto checked = [](std::string_view name) {
    const bool is_name =
        name.size() <= 30 && std::ranges::all_of(name, [](char c) {
          return ascii::is_letter(c) || ascii::is_digit(c) || c == '+' || c == '#' || c == '-';
        });
    return is_name && name != "default" && name != "none" ? ascii::lower(name) : "";
  };
  for (const std::string_view name : {"data-language", "data-lang"}) {
    if (const auto language = document.find_attribute(id, name)) return checked(*language);
  }
  for (std::string_view rest = document.attribute(id, "class").substr(0, 500); !rest.empty();) {
    const std::string_view name = ascii::take_until(rest, ' ');
    for (const std::string_view prefix : {"language-", "lang-", "highlight-source-", "highlight-"}) {
      if (name.starts_with(prefix)) return checked(name.substr(prefix.size()));
    }
    if (name == "brush:" || name == "sourceCode") return checked(rest.substr(0, rest.find_first_of("; ")));
  }
  return {};
}

std::string language_of(const Document& document, NodeId pre) {
  NodeId code = pre + 1;
  while (code < document[pre].end && document[code].tag != Tag::code) code = document[code].end;
  std::string language = code < document[pre].end ? language_in(document, code) : "";
  for (NodeId id = pre, steps = 0; language.empty() && id != 0 && steps < 4;
       id = document[id].parent, ++steps)
    language = language_in(document, id);
  return language;
}

class BlockWriter {
 public:
  BlockWriter(const Layout& layout, const KeptBlocks& kept, TextFormat format)
      : layout_(layout), document_(layout.document), is_markdown_(format == TextFormat::markdown) {
    kept_before_.push_back(0);
    for (const Region& region : layout.regions)
      kept_before_.push_back(kept_before_.back() +
                             (region.block != Region::no_block && kept[region.block] ? 1 : 0));
  }

  std::string run() && {
    write_children(0);
    end_paragraph();
    return std::move(out_);
  }

 private:
  // An item of a list, or a quote.
  struct Container {
    std::string marker;  // for its first line
    std::string indent;  // for the others
    bool has_lines = false;
  };

  std::size_t kept_in(NodeId id) const { return kept_before_[document_[id].end] - kept_before_[id]; }
  bool has_kept(NodeId id) const { return kept_in(id) > 0; }

  void write_children(NodeId parent) {
    for (NodeId id = parent + 1; id < document_[parent].end; id = document_[id].end) write(id);
  }

  void write(NodeId id) {
    const Node& node = document_[id];
    if (node.tag == Tag::br) {
      if (inline_.add_break()) end_paragraph();
    } else if (is_block(node.tag)) {
      end_paragraph();
      if (has_kept(id)) write_block(id);
      end_paragraph();
      rule_is_due_ |= node.tag == Tag::hr && is_markdown_ && !out_.empty() && containers_.empty();
    } else if (has_kept(id)) {
      write_inline(id);
    }
  }

  void write_inline(NodeId id) {
    const Node& node = document_[id];
    if (layout_.regions[id].begins_a_word) inline_.add_text(" ");
    if (node.tag == Tag::text) return in_code_ ? inline_.add_code(node.text) : inline_.add_text(node.text);
    inline_.add_text(operator_before(id));
    if (node.tag == Tag::img)
      return inline_.add_image(document_.attribute(id, "alt"),
                               within_limit(document_.absolute_url(image_source(document_, id)), 1));
    if (node.tag == Tag::code && layout_.regions[id].blocks == 0 && !std::exchange(in_code_, true)) {
      write_children(id);
      in_code_ = false;
      return;
    }
    if (node.tag == Tag::a && is_markdown_) {
      inline_.open_link(target_of(id));
      write_children(id);
      return inline_.close_link();
    }
    const bool is_struck = node.text == "del" || node.text == "s" || node.text == "strike";
    if (in_code_ || (node.tag != Tag::strong && node.tag != Tag::em && !is_struck)) return write_children(id);
    inline_.open_emphasis(is_struck ? "~~" : node.tag == Tag::strong ? "**" : "*");
    write_children(id);
    inline_.close_emphasis();
  }

  // Digits that are raised, or stand below a line, must not join those before them.
  std::string_view operator_before(NodeId id) const {
    const Node& node = document_[id];
    const std::string_view outer = document_[node.parent].text;
    if (outer == "mfrac" || outer == "msup" || outer == "msub") {
      const bool is_first =
          id == node.parent + 1 || (id == node.parent + 2 && document_[id - 1].depth == node.depth &&
                                    document_[id - 1].tag == Tag::text);
      return is_first ? "" : outer == "mfrac" ? "/" : outer == "msup" ? "^" : "_";
    }
    if (node.text != "sup" || document_[id + 1].tag != Tag::text || document_[id - 1].tag != Tag::text)
      return "";
    const std::string_view before = document_[id - 1].text;
    const bool follows_a_digit = !before.empty() && ascii::is_digit(before.back());
    return follows_a_digit && document_[id + 1].text.find_first_of("0123456789-") == 0 ? "^" : "";
  }

  std::string target_of(NodeId link) {
    const auto href = document_.find_attribute(link, "href");
    if (!href || href->size() > longest_link) return {};
    const bool is_contact = ascii::starts_with(*href, "mailto:") || ascii::starts_with(*href, "tel:");
    return within_limit(is_contact ? std::string(*href) : document_.absolute_url(*href), kept_in(link));
  }

  std::string within_limit(std::string url, std::size_t uses) {
    bytes_of_links_ += url.size() * uses;
    return bytes_of_links_ <= most_bytes_of_links ? std::move(url) : "";
  }

  void write_block(NodeId id) {
    const Tag tag = document_[id].tag;
    if (inline_.place == Place::cell && tag == Tag::pre) return inline_.add_code(preformatted(id));
    if (inline_.place == Place::cell && tag == Tag::li) inline_.add_text("• ");
    if (inline_.place != Place::paragraph) return write_children(id);
    if (is_heading(tag)) return write_heading(id);
    if (tag == Tag::pre) return write_listing(id);
    if (layout_.regions[id].is_data_table) return write_table(id);
    if (tag == Tag::ul || tag == Tag::ol) return write_list(id);
    if (tag == Tag::li) return write_item(id);
    if (tag == Tag::blockquote && is_markdown_) return write_within({"> ", "> "}, id);
    write_children(id);
  }

  std::string line_of(NodeId id, Place place) {
    inline_.place = place;
    write_children(id);
    std::string line = inline_.take();
    inline_.place = Place::paragraph;
    return line;
  }

  void write_heading(NodeId id) {
    // One that was never closed holds the text after it.
    if (layout_.regions[id].blocks > 3) return write_children(id);
    const std::string line = line_of(id, Place::heading);
    const std::size_t level =
        static_cast<std::size_t>(document_[id].tag) - static_cast<std::size_t>(Tag::h1) + 1;
    if (!line.empty()) write_lines(is_markdown_ ? std::string(level, '#') + ' ' + line : line);
  }

  std::string preformatted(NodeId outer) const {
    std::string code;
    for (NodeId id = outer + 1; id < document_[outer].end; ++id) {
      const Node& node = document_[id];
      if (node.tag == Tag::br ||
          (is_block(node.tag) && has_kept(id) && !code.empty() && !code.ends_with('\n')))
        code += '\n';
      if (node.tag == Tag::text && has_kept(id)) append_preformatted(node.text, code);
    }
    return code;
  }

  void write_listing(NodeId id) {
    std::string code = preformatted(id);
    code.erase(code.find_last_not_of(" \t\n") + 1).erase(0, code.find_first_not_of('\n'));
    if (code.empty()) return;
    const std::string fence = fence_for(code, 3);
    write_lines(is_markdown_ ? fence + language_of(document_, id) + '\n' + code + '\n' + fence : code);
  }

  void write_list(NodeId id) {
    const bool is_numbered = document_[id].tag == Tag::ol;
    const auto start = parse_number<std::uint16_t>(ascii::trim(document_.attribute(id, "start"))).value_or(1);
    const auto outer =
        std::exchange(next_number_, is_numbered ? std::optional<unsigned>(start) : std::nullopt);
    // Only a list that begins with a bullet or with 1 can interrupt a paragraph.
    is_tight_ = !containers_.empty() && containers_.back().indent != "> " && (!is_numbered || start == 1);
    write_children(id);
    end_paragraph();
    next_number_ = outer;
    is_tight_ = false;
  }

  void write_item(NodeId id) {
    const auto own_number = parse_number<std::uint16_t>(document_.attribute(id, "value"));
    if (next_number_ && own_number) {
      next_number_ = *own_number;
      is_tight_ = false;
    }
    const std::string marker = next_number_ ? std::to_string((*next_number_)++) + ". " : "- ";
    write_within({marker, std::string(marker.size(), ' ')}, id);
    is_tight_ = true;
  }

  void write_within(Container container, NodeId id) {
    if (containers_.size() == deepest_indent) return write_children(id);
    containers_.push_back(std::move(container));
    write_children(id);
    end_paragraph();
    containers_.pop_back();
  }

  void write_table(NodeId table) {
    std::vector<std::vector<std::string>> rows;
    std::vector<std::size_t> covered_until(most_columns);  // by column: the first row below a tall cell
    std::size_t columns = 0;
    std::size_t line = 0;  // with the empty rows, which a tall cell covers too
    for (NodeId id = table + 1; id < document_[table].end;) {
      const Node& node = document_[id];
      const bool is_left_out = layout_.regions[id].is_hidden || (node.tag == Tag::tr && !has_kept(id));
      if (node.tag == Tag::caption) write(id);
      line += node.tag == Tag::tr && !layout_.regions[id].is_hidden ? 1 : 0;
      if (node.tag == Tag::tr && !is_left_out) rows.emplace_back();
      if (is_cell(node.tag) && !is_left_out && !rows.empty()) {
        add_cell(id, line, rows.back(), covered_until);
        columns = std::max(columns, rows.back().size());
      }
      id = is_left_out || is_cell(node.tag) || node.tag == Tag::caption ? node.end : id + 1;
    }
    std::string text;
    for (std::vector<std::string>& row : rows) {
      const bool is_header = &row == &rows.front();
      if (is_markdown_)
        row.resize(is_header ? columns : std::max(row.size(), std::min(columns, most_columns)));
      text += row_text(row);
      if (is_markdown_ && is_header) text += row_text(std::vector<std::string>(columns, "---"));
    }
    if (columns > 0) write_lines(std::string_view(text).substr(0, text.size() - 1));
  }

  void add_cell(NodeId cell, std::size_t line, std::vector<std::string>& row,
                std::vector<std::size_t>& covered_until) {
    const auto span = [&](std::string_view name) {
      return std::max<std::size_t>(parse_number<std::uint16_t>(document_.attribute(cell, name)).value_or(1),
                                   1);
    };
    while (row.size() < most_columns && covered_until[row.size()] > line) row.emplace_back();
    const std::size_t first = row.size();
    const std::size_t end = std::min(first + span("colspan"), most_columns);
    row.push_back(line_of(cell, Place::cell));
    row.resize(std::max(end, row.size()));
    for (std::size_t column = first; column < end; ++column) covered_until[column] = line + span("rowspan");
  }

  std::string row_text(const std::vector<std::string>& row) const {
    std::string text = is_markdown_ ? "| " : "";
    for (const std::string& cell : row) text += cell + (&cell != &row.back() ? " | " : "");
    return text + (is_markdown_ ? " |\n" : "\n");
  }

  void end_paragraph() {
    if (inline_.place != Place::paragraph) return inline_.add_text(" ");
    if (const std::string text = inline_.take(); !text.empty()) write_lines(text);
  }

  void write_lines(std::string_view lines) {
    const bool begins_an_item =
        !containers_.empty() && !containers_.back().has_lines && containers_.back().marker != "> ";
    if (!out_.empty() && !(is_tight_ && begins_an_item)) {
      for (const Container& container : containers_) out_ += container.has_lines ? container.indent : "";
      end_line();
    }
    if (std::exchange(rule_is_due_, false)) out_ += "---\n\n";
    is_tight_ = false;
    while (!lines.empty()) {
      for (Container& container : containers_)
        out_ += std::exchange(container.has_lines, true) ? container.indent : container.marker;
      out_ += ascii::take_until(lines, '\n');
      end_line();
    }
  }

  void end_line() {
    while (out_.ends_with(' ')) out_.pop_back();
    out_ += '\n';
  }

  const Layout& layout_;
  const Document& document_;
  bool is_markdown_;
  std::vector<std::uint32_t> kept_before_;  // by node: the kept texts and images before it
  std::string out_;
  InlineText inline_{is_markdown_};
  std::vector<Container> containers_;
  std::optional<unsigned> next_number_;  // in a numbered list
  bool is_tight_ = false;                // an item that comes next needs no empty line before it
  bool rule_is_due_ = false;
  bool in_code_ = false;
  std::size_t bytes_of_links_ = 0;
};

}  // namespace

std::string write_blocks(const Layout& layout, const KeptBlocks& kept, TextFormat format) {
  return BlockWriter(layout, kept, format).run();
}

}  // namespace seine::extract
