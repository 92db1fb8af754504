// The flags that decide what a crawl fetches, and how politely. Every node must have the same.
#pragma once

#include "app/settings/settings.hpp"
#include "frontier/cluster/registry.hpp"

namespace seine {

std::vector<Setting> shared_settings(const CrawlSettings&);
// One of those, by what the files hold now.
Setting blocklist_setting(const CrawlSettings&);

// A line for each flag that differs. One that only either side knows, being from a later release, does not.
std::string differences(const std::vector<Setting>& of_crawl, const std::vector<Setting>& of_node);

}  // namespace seine
