// Routes: the fragments, such as "#/page" and "#!page", by which a single-page app names its pages. A crawl
// that renders keeps one at the end of a canonical URL. No request has it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "frontier/url/url_view.hpp"

namespace seine {

// The link's route with its "#", in printable ASCII. Empty if it has none. "#/" and "#!" name the document
// itself, and a second "#" begins an anchor within the route.
std::string route_of(std::string_view link);

// The canonical form, followed by the route.
std::optional<std::string> canonical_url_with_route(std::string_view link, const UrlView* base = nullptr);

}  // namespace seine
