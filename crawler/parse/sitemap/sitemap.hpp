// Sitemaps (sitemaps.org) in all their forms: XML, indexes, text lists, RSS and Atom, gzipped or not.
#pragma once

#include <cstddef>
#include <string_view>

#include "frontier/model/link.hpp"

namespace seine {

// The protocol allows 50 MiB, after inflating, and 50,000 links. Sites overstep both.
constexpr std::size_t max_sitemap_bytes = 64 << 20;
constexpr std::size_t max_sitemap_links = 250'000;
// An entry with a longer link is left out, and the sitemap is `damaged`.
constexpr std::size_t max_sitemap_link_bytes = 16 << 10;

enum class SitemapResult { whole, not_a_sitemap, damaged, too_large, too_many_links };

// How a document was met, which decides how plain it must be that it is a sitemap.
enum class MetAs {
  sitemap,  // any form will do
  seed,     // text is one only if it begins with a URL
  link,     // text is none, and damage to a feed is not reported
};

// Replaces `out` with the links: LinkKind::sitemap those of an index, LinkKind::page all others, each with
// its <lastmod> or <updated>.
// Whatever the result, `out` holds every link that could be read. The form is told from the bytes, which
// are inflated and parsed a piece at a time. No entity is expanded, and nothing outside is opened.
SitemapResult find_sitemap_links(std::string_view bytes, LinkList& out, MetAs = MetAs::sitemap);

}  // namespace seine
