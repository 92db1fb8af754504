// The elements and attributes that bear on links.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/ascii.hpp"

namespace seine::html {

// A hash table of names, built at compile time, that ignores letter case. It holds fewer than 256.
template <typename Value>
class NameTable {
 public:
  struct Entry {
    std::string_view name;
    Value value;
  };

  // Several names with one value stand in one entry, with single spaces between.
  constexpr NameTable(std::initializer_list<Entry> entries) {
    for (Entry entry : entries) {
      while (!entry.name.empty()) add({ascii::take_until(entry.name, ' '), entry.value});
    }
  }
  constexpr NameTable(std::string_view names, Value value) : NameTable({Entry{names, value}}) {}

  // Value{} for a name that is not there. `name` is not empty.
  constexpr Value operator[](std::string_view name) const {
    for (std::uint8_t slot = hash(name); !slots_[slot].name.empty(); ++slot) {
      if (ascii::same(slots_[slot].name, name)) return slots_[slot].value;
    }
    return Value{};
  }

  // Entries with an empty name are unused.
  constexpr const std::array<Entry, 256>& slots() const { return slots_; }

 private:
  static constexpr std::uint8_t hash(std::string_view name) {
    return static_cast<std::uint8_t>((name.front() & 31) * 37 + (name.back() & 31) * 7 + name.size());
  }
  constexpr void add(const Entry& entry) {
    std::uint8_t slot = hash(entry.name);
    while (!slots_[slot].name.empty()) ++slot;
    slots_[slot] = entry;
  }

  std::array<Entry, 256> slots_{};
};

enum class Element : std::uint8_t {
  other,
  // These hold links to pages, or change how what follows them is read.
  a,
  area,
  base,
  frame,
  iframe,
  link,
  math,
  meta,
  plaintext,
  raw_text,  // holds text, and nothing else of interest
  script,
  style,
  svg,
  template_,
  // These matter only for their assets.
  backdrop,  // may have a `background`
  fe_image,
  image,
  img,
  input,
  object,
  player,  // has a `src`, and nothing else of interest
  source,
  use,
  video,
};

constexpr bool matters_without_assets(Element element) {
  return element != Element::other && element < Element::backdrop;
}

inline constexpr NameTable<Element> elements{
    {"a", Element::a},
    {"area", Element::area},
    {"audio embed track", Element::player},
    {"base", Element::base},
    {"body table tbody td tfoot th thead tr", Element::backdrop},
    {"feimage", Element::fe_image},
    {"frame", Element::frame},
    {"iframe", Element::iframe},
    {"image", Element::image},
    {"img", Element::img},
    {"input", Element::input},
    {"link", Element::link},
    {"math", Element::math},
    {"meta", Element::meta},
    {"noembed noframes textarea title xmp", Element::raw_text},
    {"object", Element::object},
    {"plaintext", Element::plaintext},
    {"script", Element::script},
    {"source", Element::source},
    {"style", Element::style},
    {"svg", Element::svg},
    {"template", Element::template_},
    {"use", Element::use},
    {"video", Element::video},
};

enum class Attribute : std::uint8_t {
  other,
  background,
  charset,
  content,
  data,
  encoding,
  font_look,  // color, face or size
  href,
  http_equiv,
  id,
  imagesrcset,
  label,            // alt or aria-label
  lazy_background,  // these four are for a script, which loads them when they come into view
  lazy_poster,
  lazy_src,
  lazy_srcset,
  name,
  origin_rule,  // crossorigin or integrity
  poster,
  referrerpolicy,
  rel,
  shadowrootmode,
  src,
  srcdoc,
  srcset,
  style,
  type,
  xlink_href,
  count,
};

inline constexpr NameTable<Attribute> attributes{
    {"alt aria-label", Attribute::label},
    {"background", Attribute::background},
    {"charset", Attribute::charset},
    {"color face size", Attribute::font_look},
    {"content", Attribute::content},
    {"crossorigin integrity", Attribute::origin_rule},
    {"data", Attribute::data},
    {"data-background-image data-bg", Attribute::lazy_background},
    {"data-lazy data-lazy-src data-original data-src", Attribute::lazy_src},
    {"data-lazy-srcset data-srcset", Attribute::lazy_srcset},
    {"data-poster", Attribute::lazy_poster},
    {"encoding", Attribute::encoding},
    {"href", Attribute::href},
    {"http-equiv", Attribute::http_equiv},
    {"id", Attribute::id},
    {"imagesrcset", Attribute::imagesrcset},
    {"name", Attribute::name},
    {"poster", Attribute::poster},
    {"referrerpolicy", Attribute::referrerpolicy},
    {"rel", Attribute::rel},
    {"shadowrootmode", Attribute::shadowrootmode},
    {"src", Attribute::src},
    {"srcdoc", Attribute::srcdoc},
    {"srcset", Attribute::srcset},
    {"style", Attribute::style},
    {"type", Attribute::type},
    {"xlink:href", Attribute::xlink_href},
};

}  // namespace seine::html
