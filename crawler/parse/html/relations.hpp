// The words of a `rel`, in an element or in a Link header.
#pragma once

#include <optional>
#include <string_view>

#include "frontier/model/link.hpp"

namespace seine::html {

// What such a link leads to. "alternate stylesheet" is an asset, and "prefetch next" a page.
std::optional<LinkKind> kind_of_relation(std::string_view rel);

bool has_relation(std::string_view rel, std::string_view word);

}  // namespace seine::html
