// The links that a crawl with --assets finds in a page or a style sheet, each with its text and its place.
// It is for reports and copies of a stored crawl, and is several times slower than page_links.hpp.
#pragma once

#include <functional>
#include <optional>

#include "crawler/parse/html/decoded_text.hpp"
#include "frontier/model/link.hpp"
#include "frontier/url/canonical.hpp"

namespace seine::html {

struct LocatedLink {
  std::string written;  // without its character references
  UrlError error = UrlError::none;
  std::string url;  // canonical, with its route if the document keeps those; empty after an error
  LinkKind kind = LinkKind::page;
  std::string_view text;
  std::string_view rel;
  std::uint32_t line = 0;  // from 1; 0 if it is not known

  // With its "#". Empty if it has none but the route in `url`.
  std::string_view fragment() const {
    std::size_t mark = written.find('#');
    if (url.find('#') != std::string::npos) mark = written.find('#', mark + 1);
    return std::string_view(written).substr(std::min(mark, written.size()));
  }
};

struct LinkedDocument {
  enum class Language { html, xml, css };

  // `content_type` is the whole header.
  LinkedDocument(std::string_view bytes, std::string_view content_type, UrlView url,
                 bool keeps_routes = false);

  UrlView url;
  Language language;
  DecodedText decoded;
  bool keeps_routes;
};

// In the document's order, and at most `max_page_links`.
void for_each_link(const LinkedDocument&, const std::function<void(const LocatedLink&)>&);

// The document in UTF-8, with each link replaced by what `replace` gives for it, and without a base of its
// own. What would keep a browser from loading a local file is switched off.
using ReplaceLink = std::function<std::optional<std::string>(const LocatedLink&)>;
std::string with_links_replaced(const LinkedDocument&, const ReplaceLink& replace);

}  // namespace seine::html
