// What a partition does when a run's options are not those of the run before. Only for a partition that is
// being opened, so they take no lock.
#pragma once

#include "frontier/partition/partition_state.hpp"

namespace seine {

void adopt_rules(PartitionState&);
void adopt_budgets(PartitionState&);

}  // namespace seine
