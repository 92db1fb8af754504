// The first of the two steps from a page to its links: which pieces of the markup hold links. Nothing is
// decoded here, as the page may name its encoding and its base after the links that they apply to.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "crawler/parse/html/encoding.hpp"
#include "frontier/model/link.hpp"

namespace seine::html {

// How links are written in a piece of the page. All but `style_sheet` may hold character references.
enum class Syntax : std::uint8_t {
  url,
  srcset,
  refresh,
  document,     // an iframe's srcdoc
  style,        // a style attribute, or the style element of SVG or XHTML
  style_sheet,  // the style element of HTML
};

struct LinkSource {
  std::string_view bytes;
  Syntax syntax;
  LinkKind kind;
  ReferrerPolicy referrer_policy = ReferrerPolicy::unset;
};

// Borrows from the page.
struct Findings {
  std::vector<LinkSource> sources;
  std::optional<std::string_view> base;
  const Encoding* meta_encoding = nullptr;
  bool nofollow = false;
  ReferrerPolicy referrer_policy = ReferrerPolicy::unset;
};

struct ScanOptions {
  std::string_view agent;
  bool assets = false;
  bool xml = false;
};

Findings scan_markup(std::string_view page, const ScanOptions& options);

}  // namespace seine::html
