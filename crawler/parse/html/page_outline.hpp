// What a page's tags say beside its links. `text` is a whole page in UTF-8, and results borrow from it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace seine::html {

constexpr std::size_t longest_label = 300;  // in bytes, of a title or a link's text

// A tag that may hold links.
struct LinkTag {
  std::string_view markup;  // from its name to its end
  std::string text;         // of an anchor, or in place of an image
  std::string rel;
  bool restricts_origin = false;  // it has `crossorigin` or `integrity`
};

// In the page's order.
std::vector<LinkTag> link_tags_of(std::string_view text, bool xml);

struct Anchors {
  std::vector<std::string> names;  // that a fragment can name
  bool has_scripts = false;        // which may make more
};
Anchors anchors_of(std::string_view text, bool xml);

// Empty if it has none. It reads no further than it has to.
std::string title_of(std::string_view text, bool xml);

// Before all else that the head has, so that it outranks an element of its kind.
void insert_into_head(std::string_view markup, std::string& text);

}  // namespace seine::html
