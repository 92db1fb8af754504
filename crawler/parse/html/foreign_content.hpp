#pragma once

#include <string_view>
#include <vector>

#include "crawler/parse/html/tokenizer.hpp"

namespace seine::html {

enum class Namespace { html, svg, mathml };

// Follows a page into and out of SVG and MathML, where <title> and <style> hold markup and <a> has other
// attributes: the HTML standard, section 13.2.6.5. It keeps the open foreign elements, and no HTML ones.
class ForeignContent {
 public:
  bool inside() const { return !open_.empty(); }

  // Takes a start tag, and returns the namespace of its element.
  Namespace open(const Tag& tag);
  // Takes an end tag. False if it closes no foreign element of its name.
  bool close(const Tag& tag);

 private:
  struct OpenElement {
    std::string_view name;
    Namespace space;
    bool holds_html;  // an "integration point"
  };

  // Bounds the search that an end tag makes. Elements below this depth are read, but not kept.
  static constexpr std::size_t max_depth = 64;

  bool expects_html() const { return open_.empty() || open_.back().holds_html; }
  void return_to_html();

  std::vector<OpenElement> open_;
};

}  // namespace seine::html
