// What a link takes over from the document that has it.
#pragma once

#include <optional>

#include "frontier/admission/rules.hpp"

namespace seine {

TrapState trap_state_of(const LinkList::Link&, UrlView url, const Referrer&);

// The limit on redirects, or on sitemaps within sitemaps, that a link with this trail has passed.
std::optional<Trap> trap_in_hops(LinkKind, const TrapState&, const TrapLimits&);

}  // namespace seine
