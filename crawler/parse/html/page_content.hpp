// What a document says, as features that two documents can have in common.
#pragma once

#include <string_view>

#include "frontier/model/link.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {

// Of markup or plain text. It leaves out what an endless site makes from the URL or the clock: the URL's own
// words and numbers, addresses, and the names of months and days. It stops at the first tag past
// `most_bytes`, and within a megabyte.
Content content_of_text(std::string_view bytes, UrlView url, std::size_t most_bytes = SIZE_MAX);
// Of any other body, of which only a start may have been kept.
Content content_of_file(std::string_view bytes, std::uint64_t size);

}  // namespace seine
