// How a partition takes up fetches that its log and its archive have, and its store has not.
#pragma once

#include "frontier/partition/partition_state.hpp"

namespace seine {

// Leases for fetches that an earlier run has made, to be completed with their stored answers. Nothing if
// the store knows of this fetch or a later one, or if nothing tells how the URL was found.
std::optional<Lease> lease_past_page(PartitionState&, const PastFetch&);
// `origin_url` is that of the robots.txt which was first asked for, and may have redirected to the fetch's.
std::optional<Lease> lease_past_robots(PartitionState&, UrlView origin_url, const PastFetch&);
// Queues the URL of a logged fetch, unless it is known.
void accept_past_url(PartitionState&, const PastFetch&);
bool has_url(PartitionState&, std::string_view canonical_url);
// As if the user had named the host, so that it may have a private address.
void trust_host(PartitionState&, UrlView);

}  // namespace seine
