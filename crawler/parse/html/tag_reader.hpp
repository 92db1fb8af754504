#pragma once

#include <algorithm>

#include "crawler/parse/html/tokenizer.hpp"

namespace seine::html {

// Every tag, but for those in scripts and other raw text.
class TagReader {
 public:
  TagReader(std::string_view text, bool xml) : tokenizer_(text), xml_(xml) {}

  bool next() {
    if (!tag.is_end && !((xml_ || in_svg()) && tag.self_closing)) {
      if (tag.element == Element::script) tokenizer_.skip_script();
      if (tag.element == Element::style || tag.element == Element::raw_text) take_raw_text();
    }
    text_before = rest();
    if (!tokenizer_.next(xml_ ? Tokenizer::Mode::xml : Tokenizer::Mode::html, tag)) return false;
    text_before = text_before.substr(0, tag.name.data() - text_before.data() - (tag.is_end ? 2 : 1));
    if (tag.element == Element::svg && !tag.self_closing)
      svg_depth_ = std::max(0, svg_depth_ + (tag.is_end ? -1 : 1));
    return true;
  }

  bool in_svg() const { return svg_depth_ > 0; }
  std::string_view markup() const { return {tag.name.data(), tokenizer_.rest().data()}; }
  std::string_view take_raw_text() { return tokenizer_.take_raw_text(tag.name); }
  std::string_view rest() const { return tokenizer_.rest(); }

  Tag tag;
  std::string_view text_before;  // the tag, or at last the page's end

 private:
  Tokenizer tokenizer_;
  bool xml_;
  int svg_depth_ = 0;
};

}  // namespace seine::html
