#include "crawler/parse/html/page_outline.hpp"

#include "crawler/parse/html/character_references.hpp"
#include "crawler/parse/html/plain_text.hpp"
#include "crawler/parse/html/tag_reader.hpp"

namespace seine::html {
namespace {

// Cutting may split a character, which `as_line` then leaves out.
std::string label_of(std::string_view written) {
  constexpr std::size_t most_read = 20 * longest_label;
  return as_line(
      as_line(decode_references(ascii::trim(written).substr(0, most_read))).substr(0, longest_label));
}

void append_without_comments(std::string_view text, std::string& out) {
  while (!text.empty() && out.size() < 20 * longest_label) {
    const std::size_t start = text.find("<!--");
    out += text.substr(0, start);
    const std::size_t end = start == ascii::npos ? start : text.find("-->", start + 2);
    text.remove_prefix(end == ascii::npos ? text.size() : end + 3);
  }
}

constexpr NameTable<bool> line_breakers{"br dd div dt h1 h2 h3 h4 h5 h6 li p td", true};

}  // namespace

std::vector<LinkTag> link_tags_of(std::string_view text, bool xml) {
  constexpr std::size_t none = SIZE_MAX;
  std::vector<LinkTag> tags;
  std::size_t anchor = none;  // that is open
  std::string anchor_text;
  const auto close_anchor = [&] {
    if (std::string label = label_of(anchor_text); anchor != none && !label.empty())
      tags[anchor].text = std::move(label);
    anchor = none;
    anchor_text.clear();
  };
  for (TagReader reader(text, xml); reader.next();) {
    const Tag& tag = reader.tag;
    if (anchor != none) append_without_comments(reader.text_before, anchor_text);
    if (anchor != none && line_breakers[tag.name]) anchor_text += ' ';
    if (tag.element == Element::a) close_anchor();
    if (tag.is_end || tag.element == Element::other || tag.element == Element::backdrop) continue;
    tags.push_back({reader.markup(), tag.element == Element::link ? "" : label_of(tag[Attribute::label]),
                    label_of(tag[Attribute::rel]), tag.has(Attribute::origin_rule)});
    if (anchor != none && tags[anchor].text.empty()) tags[anchor].text = tags.back().text;
    if (tag.element == Element::a && !(xml && tag.self_closing)) anchor = tags.size() - 1;
  }
  close_anchor();
  return tags;
}

Anchors anchors_of(std::string_view text, bool xml) {
  Anchors anchors;
  for (TagReader reader(text, xml); reader.next();) {
    const Tag& tag = reader.tag;
    if (tag.is_end) continue;
    anchors.has_scripts |= tag.element == Element::script;
    if (tag.has(Attribute::id)) anchors.names.push_back(decode_references(tag[Attribute::id]));
    if (tag.element == Element::a && tag.has(Attribute::name))
      anchors.names.push_back(decode_references(tag[Attribute::name]));
  }
  return anchors;
}

std::string title_of(std::string_view text, bool xml) {
  for (TagReader reader(text, xml); reader.next();) {
    if (reader.tag.is_end || reader.in_svg() || !ascii::same(reader.tag.name, "title")) continue;
    const std::string_view title = reader.take_raw_text();
    return reader.rest().empty() ? "" : label_of(title);
  }
  return {};
}

void insert_into_head(std::string_view markup, std::string& text) {
  std::size_t place = 0;
  for (TagReader reader(text, false); reader.next();) {
    if (reader.tag.is_end || (!ascii::same(reader.tag.name, "html") && !ascii::same(reader.tag.name, "head")))
      break;
    place = text.size() - reader.rest().size();
  }
  text.insert(place, markup);
}

}  // namespace seine::html
