// How a partition takes the messages of other partitions.
#pragma once

#include "frontier/partition/partition.hpp"

namespace seine {

// Takes one entry of the inbox, which the next commit then erases.
void receive(Partition&, Key inbox_entry, const std::vector<LinkMessage>&);
// These batches of its own have arrived for good.
void drop_from_outbox(PartitionState&, std::span<const std::uint64_t> batches);

}  // namespace seine
