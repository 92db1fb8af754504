// Directives that a page may give in a header or in a meta or link element, in the same words.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "frontier/model/link.hpp"

namespace seine {

// Whether an X-Robots-Tag value says `nofollow` or `none` to every crawler, or by name to `agent` or to
// seine, as in "seine: noindex, nofollow". A name holds to the end of its line, so give several headers one
// at a time, or joined by line breaks.
bool robots_header_forbids_links(std::string_view x_robots_tag_value, std::string_view agent);

// The URL of a Refresh value such as "5; url=/next", not yet resolved. Nothing if the value is malformed,
// or only reloads the page.
std::optional<std::string> refresh_target(std::string_view value);

// Sets `policy` to the last one in a list such as "no-referrer, origin" that it knows, if there is one.
void update_referrer_policy(std::string_view value, ReferrerPolicy& policy);

// What a link with this `rel` leads to. "alternate stylesheet" is an asset, and "prefetch next" a page.
std::optional<LinkKind> kind_of_relation(std::string_view rel);
bool has_relation(std::string_view rel, std::string_view word);

// Visits those targets of a Link header that a link element would have followed. They are not yet resolved.
void for_each_header_link(std::string_view value,
                          const std::function<void(std::string_view, LinkKind)>& visit);

}  // namespace seine
