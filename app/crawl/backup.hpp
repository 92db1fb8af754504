#pragma once

#include <string>

namespace seine {

// `seine backup`. The copy is the crawl as of its last commit, and resumes as after a crash at that moment.
// Throws UsageError if `dir` holds no such crawl, or `target` is in use.
void back_up(const std::string& dir, const std::string& target);

}  // namespace seine
