#include "crawler/extract/layout.hpp"

#include <utility>

#include "base/ascii.hpp"
#include "crawler/parse/html/plain_text.hpp"

namespace seine::extract {
namespace {

// The other tables only arrange a page. It stops at a table within the table, so no node is read twice.
bool holds_data(const Document& document, NodeId table) {
  constexpr std::size_t longest_cell = 500;
  constexpr std::size_t longest_cell_under_a_header = 3000;
  if (document.attribute(table, "role") == "presentation") return false;
  std::size_t rows = 0, columns = 0, in_row = 0, in_cell = 0, longest = 0;
  bool has_header = false;
  for (NodeId id = table + 1; id < document[table].end; ++id) {
    const Node& node = document[id];
    if (node.tag == Tag::table || (node.tag == Tag::pre && !has_header) || node.tag == Tag::h1 ||
        node.tag == Tag::h2)
      return false;
    // A cell has one line, which a longer listing would not survive.
    if (node.tag == Tag::pre && document[node.parent].tag != Tag::pre &&
        document.text_of(id).size() > longest_cell / 4)
      return false;
    if (node.tag == Tag::tr) {
      ++rows;
      in_row = 0;
    } else if (is_cell(node.tag)) {
      columns = std::max(columns, ++in_row);
      in_cell = 0;
      has_header |= node.tag == Tag::th;
    } else if (node.tag == Tag::text && node.is_shown) {
      longest = std::max(longest, in_cell += ascii::trim(node.text).size());
    }
  }
  if (has_header) return rows * columns > 1 && longest <= longest_cell_under_a_header;
  return rows > 1 && columns > 1 && longest <= longest_cell;
}

// What a node inherits.
struct Context {
  NodeId element = 0;
  Tag kind = Tag::div;
  bool is_atomic = false;  // in a listing or a table of data
  bool in_link = false;
  bool is_strong = false;
  bool is_code = false;
  Roles inline_roles;
};

class BlockCutter {
 public:
  explicit BlockCutter(Layout& layout) : layout_(layout), document_(layout.document) {}

  void run() {
    std::vector<Context> contexts(max_depth + 3);
    for (NodeId id = 1; id < document_.size();) {
      const Node& node = document_[id];
      Context& context = contexts[node.depth] = contexts[node.depth - 1];
      const bool goes_in =
          node.is_shown && (node.tag == Tag::text ? read_text(id, context) : open(id, context));
      id = goes_in ? id + 1 : node.end;
    }
    for (Block& block : layout_.blocks) {
      if (block.text.ends_with(' ')) block.text.pop_back();
    }
  }

 private:
  // Returns whether it is read at all.
  bool open(NodeId id, Context& context) {
    const Tag tag = document_[id].tag;
    Region& region = layout_.regions[id];
    static_cast<Purpose&>(region) = purpose_of(document_, id);
    if (region.is_ornament || (region.is_hidden && (!is_block(tag) || context.is_atomic))) return false;
    if (tag == Tag::button && context.kind == Tag::pre) return false;
    if (tag == Tag::img && !image_source(document_, id).empty()) ++block_for(id, context).images;
    if (tag == Tag::a) open_link(id, context);
    context.is_code |= tag == Tag::code || tag == Tag::pre;
    context.is_strong |= tag == Tag::strong;
    if ((tag == Tag::br || is_block(tag)) && is_open_) append_to_line(" ", layout_.blocks.back().text);
    if (context.is_atomic) return true;
    if (tag == Tag::br && ++breaks_ == 2) is_open_ = false;
    if (!is_block(tag)) {
      context.inline_roles.add(region.hinted);
      return true;
    }
    is_open_ = false;
    region.is_data_table = tag == Tag::table && holds_data(document_, id);
    context.element = id;
    context.inline_roles = {};
    context.is_atomic = tag == Tag::pre || region.is_data_table;
    if (context.is_atomic || says_more(tag, context.kind)) context.kind = tag;
    return true;
  }

  static bool says_more(Tag tag, Tag outer) {
    if (is_heading(outer) || tag == Tag::div || tag == Tag::table || tag == Tag::noscript) return false;
    return tag != Tag::p || (outer != Tag::li && outer != Tag::blockquote && outer != Tag::caption);
  }

  void open_link(NodeId id, Context& context) {
    const auto href = document_.find_attribute(id, "href");
    if (!href) return;
    context.in_link = link_is_uncounted_ = true;
    link_stays_on_page_ = href->starts_with('#');
  }

  bool read_text(NodeId id, const Context& context) {
    const std::string_view text = document_[id].text;
    if (ascii::trim(text).empty() && (!continues(context) && context.kind != Tag::pre)) return true;
    Block& block = block_for(id, context);
    const NodeId previous = std::exchange(last_text_, id);
    if (!context.is_code && !block.text.empty() && stands_apart(previous, id)) {
      layout_.regions[id].begins_a_word = true;
      append_to_line(" ", block.text);
    }
    append_to_line(text, block.text);
    const std::uint32_t words = count_words(text);
    if (words == 0) return true;
    breaks_ = 0;
    if (block.words == 0 || context.inline_roles.empty()) block.inline_roles = context.inline_roles;
    block.words += words;
    if (context.is_strong) block.strong_words += words;
    if (!context.in_link) return true;
    block.link_words += words;
    if (std::exchange(link_is_uncounted_, false)) {
      ++block.links;
      block.page_links += link_stays_on_page_ ? 1 : 0;
    }
    return true;
  }

  // As in <span>Price</span><span>12</span>. A word that is styled in parts goes on in lower case.
  bool stands_apart(NodeId before, NodeId text) const {
    const NodeId left = document_[before].parent;
    const NodeId right = document_[text].parent;
    if (document_.contains(left, right) || document_.contains(right, left) ||
        document_[right].text == "sup" || document_[right].text == "sub" || document_[before].text.empty() ||
        document_[text].text.empty())
      return false;
    const char last = document_[before].text.back();
    const char next = document_[text].text.front();
    const bool ends_a_word = last >= 'a' && last <= 'z';
    return (ascii::lower(next) != next && (ends_a_word || ascii::is_digit(last))) ||
           (ends_a_word && ascii::is_digit(next));
  }

  bool continues(const Context& context) const {
    return is_open_ && layout_.blocks.back().element == context.element;
  }

  Block& block_for(NodeId id, const Context& context) {
    if (!continues(context)) {
      layout_.blocks.push_back({.element = context.element, .kind = context.kind});
      is_open_ = true;
      breaks_ = 0;
    }
    layout_.regions[id].block = static_cast<std::uint32_t>(layout_.blocks.size() - 1);
    return layout_.blocks.back();
  }

  Layout& layout_;
  const Document& document_;
  bool is_open_ = false;  // the last block may go on
  int breaks_ = 0;        // in a row
  NodeId last_text_ = 0;
  bool link_is_uncounted_ = false;
  bool link_stays_on_page_ = false;
};

}  // namespace

Layout::Layout(const Document& its_document) : document(its_document), regions(document.size()) {
  BlockCutter(*this).run();
  for (const Block& block : blocks) {
    Region& region = regions[block.element];
    region.blocks += block.words > 0 ? 1 : 0;
    region.words += block.words;
    region.link_words += block.link_words;
    region.prose_words += block.prose_words();
    region.images += block.images;
    region.headings += is_heading(block.kind) ? 1 : 0;
    region.has_title |= block.kind == Tag::h1 && block.words > 0;
  }
  for (NodeId id = document.size() - 1; id > 0; --id) {
    const Region& inner = regions[id];
    Region& outer = regions[document[id].parent];
    outer.blocks += inner.blocks;
    outer.words += inner.words;
    outer.link_words += inner.link_words;
    outer.prose_words += inner.prose_words;
    outer.images += inner.images;
    outer.headings += inner.headings;
    outer.has_title |= inner.has_title;
  }
}

std::string_view image_source(const Document& document, NodeId image) {
  for (const std::string_view side : {"width", "height"}) {
    if (const std::string_view size = document.attribute(image, side); size == "0" || size == "1") return {};
  }
  for (const std::string_view name : {"data-src", "data-lazy-src", "data-original", "src", "srcset"}) {
    std::string_view source = ascii::trim(document.attribute(image, name));
    if (name == "srcset") source = source.substr(0, source.find(' '));
    if (source.ends_with(',')) source.remove_suffix(1);
    if (!source.empty() && !ascii::starts_with(source, "data:")) return source;
  }
  return {};
}

}  // namespace seine::extract
