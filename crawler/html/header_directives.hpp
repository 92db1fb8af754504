// Directives that a page may give in a header or in a meta element, in the same words.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace seine {

// Whether an X-Robots-Tag value says `nofollow` or `none` to every crawler, or by name to `agent` or to
// seine, as in "seine: noindex, nofollow". A name holds to the end of its line, so give several headers one
// at a time, or joined by line breaks.
bool robots_header_forbids_links(std::string_view x_robots_tag_value, std::string_view agent);

// The URL of a Refresh value such as "5; url=/next", not yet resolved. Nothing if the value is malformed,
// or only reloads the page.
std::optional<std::string> refresh_target(std::string_view value);

}  // namespace seine
