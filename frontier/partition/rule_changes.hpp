// What a partition does when its options are not those of the run before. None of these takes a lock.
#pragma once

#include "frontier/partition/partition_state.hpp"

namespace seine {

// The options' rules, with the exclusions and the blocklist as they are now.
RuleSettings rules_in_force(const PartitionState&);
// Call under the lock, once one of those two has changed during a run.
void note_changed_lists(PartitionState&);

// These are for a partition that is being opened.
void adopt_rules(PartitionState&);
void adopt_budgets(PartitionState&);
void adopt_revisit_bounds(PartitionState&);

}  // namespace seine
