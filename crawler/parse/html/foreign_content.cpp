#include "crawler/parse/html/foreign_content.hpp"

namespace seine::html {
namespace {

// Start tags that end foreign content.
constexpr NameTable<bool> breaks_out(
    "b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing "
    "menu meta nobr ol p pre ruby s small span strong strike sub sup table tt u ul var",
    true);

// The end tag of any open HTML element ends the foreign content inside it. Without a tree, these and the
// names above are taken to be open.
constexpr NameTable<bool> may_enclose(
    "a article aside button details figure footer form header label main nav section summary td template "
    "th tr",
    true);

constexpr NameTable<bool> svg_holds_html("foreignobject desc title", true);
constexpr NameTable<bool> mathml_holds_html("mi mo mn ms mtext", true);

bool holds_html(const Tag& tag, Namespace space) {
  if (space == Namespace::svg) return svg_holds_html[tag.name];
  if (!ascii::same(tag.name, "annotation-xml")) return mathml_holds_html[tag.name];
  return tag.has_keyword(Attribute::encoding, "text/html") ||
         tag.has_keyword(Attribute::encoding, "application/xhtml+xml");
}

}  // namespace

Namespace ForeignContent::open(const Tag& tag) {
  if (!expects_html() &&
      (breaks_out[tag.name] || (tag.has(Attribute::font_look) && ascii::same(tag.name, "font")))) {
    return_to_html();
  }
  Namespace space = expects_html() ? Namespace::html : open_.back().space;
  if (space == Namespace::html && tag.element == Element::math) {
    space = Namespace::mathml;
  } else if (tag.element == Element::svg &&
             (space == Namespace::html || ascii::same(open_.back().name, "annotation-xml"))) {
    space = Namespace::svg;
  }
  if (space != Namespace::html && !tag.self_closing && open_.size() < max_depth) {
    open_.push_back({tag.name, space, holds_html(tag, space)});
  }
  return space;
}

bool ForeignContent::close(const Tag& tag) {
  for (std::size_t depth = open_.size(); depth-- > 0;) {
    // An HTML link inside a drawing's <foreignObject> does not close an SVG link around it.
    if (open_[depth].holds_html && tag.element == Element::a) return false;
    if (!ascii::same(open_[depth].name, tag.name)) continue;
    open_.resize(depth);
    return true;
  }
  if (inside() && (breaks_out[tag.name] || may_enclose[tag.name])) return_to_html();
  return false;
}

void ForeignContent::return_to_html() {
  while (!expects_html()) open_.pop_back();
}

}  // namespace seine::html
