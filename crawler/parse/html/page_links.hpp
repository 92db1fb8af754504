// The links of a page or a style sheet. docs/reference/links.md lists what counts as one.
//
// Any bytes are a document: nothing here fails, and the time taken is linear in their number. Any thread
// may call these functions.
#pragma once

#include <cstddef>
#include <string_view>

#include "frontier/model/link.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {

constexpr std::size_t max_page_links = 100'000;
constexpr std::size_t max_page_link_bytes = 32 << 20;  // of all a page's links together
constexpr std::size_t max_scanned_bytes = 128 << 20;   // what follows in a document is not read
constexpr int max_srcdoc_depth = 3;

struct PageContext {
  UrlView url;
  std::string_view content_type;     // the whole header; may be empty
  std::string_view agent = "seine";  // the robots token
  bool assets = false;
};

struct ScanResult {
  // One of the first three limits above cut the list short.
  bool too_many_links = false;
};

// Appends the page's links to `out` in the page's order, ready for append_canonical(): UTF-8, with character
// references decoded, and with queries escaped in the page's encoding. Sets the base, `nofollow` and the
// referrer policy if the page gives them; the links of a nofollow page are listed all the same, so that they
// can be counted.
ScanResult find_html_links(std::string_view bytes, const PageContext& page, LinkList& out);

// The same for a style sheet. Its links are assets, and are listed whatever `page.assets` says.
ScanResult find_css_links(std::string_view bytes, const PageContext& page, LinkList& out);

// For a reply that names no type: whether it starts with a tag, a comment or a DOCTYPE. That takes in all
// that the MIME Sniffing standard calls HTML. Of XML it takes in XHTML alone. The first 1,445 bytes are read.
bool looks_like_html(std::string_view first_bytes);

// For XML: whether its root element is `html` or `svg`, within the first 16 KiB.
bool is_xhtml_or_svg(std::string_view first_bytes);

}  // namespace seine
