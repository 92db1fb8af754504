#pragma once

#include "app/settings/flag_group.hpp"
#include "app/settings/settings.hpp"

namespace seine {

void add_cluster_flags(FlagGroup, ClusterSettings&);
// Throws UsageError for flags that do not go together.
void check_cluster_flags(const CrawlSettings&);

}  // namespace seine
