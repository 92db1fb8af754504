#pragma once

#include <string>

namespace seine {

// `seine repair`: brings a stopped crawl's store up to its archive and its log, and makes a new store first
// if that one is damaged. It fetches nothing, and removes nothing from the archive or the log.
void repair(const std::string& dir);

}  // namespace seine
