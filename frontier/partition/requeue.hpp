// Ways to give many URLs another chance at once. They commit as they go.
#pragma once

#include "frontier/partition/partition_state.hpp"

namespace seine {

// Queues every committed URL again that `chosen` picks, unless it is now excluded or blocklisted. Returns how
// many.
std::uint64_t requeue_if(PartitionState&, const std::function<bool(const UrlRecord&)>& chosen, Revisit);
// A seed that redirected out of scope is not fetched again. This follows those that the scope now covers.
void offer_stray_redirects(PartitionState&);

}  // namespace seine
