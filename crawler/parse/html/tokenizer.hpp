// The HTML standard's tokenizer (section 13.2.5), cut down to tags. It works on the bytes of any encoding
// in which markup is ASCII, copies nothing, and reads each byte a bounded number of times.
#pragma once

#include <array>
#include <string_view>

#include "crawler/parse/html/names.hpp"

namespace seine::html {

class Tag {
 public:
  std::string_view name;
  Element element = Element::other;
  bool is_end = false;
  bool self_closing = false;

  bool has(Attribute attribute) const { return (present_ & bit(attribute)) != 0; }
  // As the page wrote it, character references and all. Empty if absent.
  std::string_view operator[](Attribute attribute) const {
    return has(attribute) ? values_[static_cast<std::size_t>(attribute)] : std::string_view();
  }
  // Whether the value, with its character references decoded, is `word` in any letter case.
  bool has_keyword(Attribute attribute, std::string_view word) const;

  // Of two attributes with one name, the first counts.
  void add(Attribute attribute, std::string_view value) {
    if (!has(attribute)) values_[static_cast<std::size_t>(attribute)] = value;
    present_ |= bit(attribute);
  }
  void clear_attributes() { present_ = 0; }

 private:
  static std::uint32_t bit(Attribute attribute) { return 1U << static_cast<unsigned>(attribute); }

  std::uint32_t present_ = 0;
  std::array<std::string_view, static_cast<std::size_t>(Attribute::count)> values_;
};

// As in the standard, the caller knows the open elements, and tells the tokenizer what they imply.
class Tokenizer {
 public:
  enum class Mode {
    skim,     // HTML; may leave out end tags, and elements that matter only for assets
    html,     // every tag
    foreign,  // SVG and MathML: every tag, and CDATA sections are text
    xml,      // as `foreign`, and a processing instruction ends with "?>"
  };

  // Borrows `page`.
  explicit Tokenizer(std::string_view page) : page_(page) {}

  // Reads the next tag. False at the end of the page; a tag that the end cuts short is none.
  bool next(Mode mode, Tag& tag);

  // Each of these reads on from a start tag, up to the markup that ends the element's text.
  std::string_view take_raw_text(std::string_view element_name);
  void skip_script();
  // Text and CDATA sections, markers included, up to the next other markup.
  std::string_view take_foreign_text();
  // What has not been read yet.
  std::string_view rest() const { return {page_.data() + at_, page_.size() - at_}; }

 private:
  // Both stop at the end of the page, and return whether they found what they looked for.
  bool move_to(char c);
  bool move_past(std::string_view text);
  bool at_tag(std::string_view opening, std::string_view name) const;
  void skip_non_tag(Mode mode);
  void skip_comment();
  bool read_tag(Tag& tag);

  std::string_view page_;
  std::size_t at_ = 0;
};

}  // namespace seine::html
