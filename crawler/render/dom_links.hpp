// The links of a page that was rendered. They come from its response and its stored DOM alone, so that a
// replay of the archive finds the same ones.
#pragma once

#include "crawler/parse/html/page_links.hpp"
#include "crawler/render/found_links.hpp"
#include "crawler/warc/exchange.hpp"

namespace seine::render {

// `links` are those of the response. It appends, as absolute URLs, those that only the DOM has.
ScanResult add_dom_links(const Snapshot&, const PageContext& response, LinkList& links);

// Appends to the DOM's markup those of the links that it lacks, in a hidden element.
void append_hidden_links(const FoundLinks&, UrlView page, Snapshot&);

// Makes the markup mean the same in UTF-8 and at the page's own URL as it did in the browser. `base` is
// empty unless the page has changed its address.
void declare_encoding_and_base(std::string_view base, Snapshot&);

}  // namespace seine::render
