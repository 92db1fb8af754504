#pragma once

#include <memory>
#include <string_view>

#include "crawler/parse/sitemap/sitemap_reader.hpp"

namespace seine {

// Looks for the root element of a sitemap, or `also_feeds`, in the start of a document, past any junk.
// If there is one, takes all before it from `text` and returns a reader for the rest; else null.
std::unique_ptr<SitemapReader> open_xml_sitemap(std::string_view& text, bool also_feeds,
                                                SitemapFindings& findings);

}  // namespace seine
