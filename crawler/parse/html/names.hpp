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

  constexpr NameTable(std::initializer_list<Entry> entries) {
    for (const Entry& entry : entries) add(entry);
  }
  // The words of `names`, which single spaces part, all with one value.
  constexpr NameTable(std::string_view names, Value value) {
    while (!names.empty()) add({ascii::take_until(names, ' '), value});
  }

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
    {"audio", Element::player},
    {"base", Element::base},
    {"body", Element::backdrop},
    {"embed", Element::player},
    {"feimage", Element::fe_image},
    {"frame", Element::frame},
    {"iframe", Element::iframe},
    {"image", Element::image},
    {"img", Element::img},
    {"input", Element::input},
    {"link", Element::link},
    {"math", Element::math},
    {"meta", Element::meta},
    {"noembed", Element::raw_text},
    {"noframes", Element::raw_text},
    {"object", Element::object},
    {"plaintext", Element::plaintext},
    {"script", Element::script},
    {"source", Element::source},
    {"style", Element::style},
    {"svg", Element::svg},
    {"table", Element::backdrop},
    {"tbody", Element::backdrop},
    {"td", Element::backdrop},
    {"template", Element::template_},
    {"textarea", Element::raw_text},
    {"tfoot", Element::backdrop},
    {"th", Element::backdrop},
    {"thead", Element::backdrop},
    {"title", Element::raw_text},
    {"tr", Element::backdrop},
    {"track", Element::player},
    {"use", Element::use},
    {"video", Element::video},
    {"xmp", Element::raw_text},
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
  imagesrcset,
  lazy_background,  // these four are for a script, which loads them when they come into view
  lazy_poster,
  lazy_src,
  lazy_srcset,
  name,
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
    {"background", Attribute::background},
    {"charset", Attribute::charset},
    {"color", Attribute::font_look},
    {"content", Attribute::content},
    {"data", Attribute::data},
    {"data-background-image", Attribute::lazy_background},
    {"data-bg", Attribute::lazy_background},
    {"data-lazy", Attribute::lazy_src},
    {"data-lazy-src", Attribute::lazy_src},
    {"data-lazy-srcset", Attribute::lazy_srcset},
    {"data-original", Attribute::lazy_src},
    {"data-poster", Attribute::lazy_poster},
    {"data-src", Attribute::lazy_src},
    {"data-srcset", Attribute::lazy_srcset},
    {"encoding", Attribute::encoding},
    {"face", Attribute::font_look},
    {"href", Attribute::href},
    {"http-equiv", Attribute::http_equiv},
    {"imagesrcset", Attribute::imagesrcset},
    {"name", Attribute::name},
    {"poster", Attribute::poster},
    {"referrerpolicy", Attribute::referrerpolicy},
    {"rel", Attribute::rel},
    {"shadowrootmode", Attribute::shadowrootmode},
    {"size", Attribute::font_look},
    {"src", Attribute::src},
    {"srcdoc", Attribute::srcdoc},
    {"srcset", Attribute::srcset},
    {"style", Attribute::style},
    {"type", Attribute::type},
    {"xlink:href", Attribute::xlink_href},
};

}  // namespace seine::html
