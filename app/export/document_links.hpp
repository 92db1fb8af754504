#pragma once

#include "app/export/archived_pages.hpp"
#include "crawler/parse/html/located_links.hpp"

namespace seine {

// Whether the URL has a page, a style sheet, a drawing, a sitemap or a feed.
bool may_have_links(const UrlRecord&);

// The links of any of those. The entries of a sitemap or a feed have no line.
void for_each_link(const ArchivedPage&, const std::function<void(const html::LocatedLink&)>&);

}  // namespace seine
