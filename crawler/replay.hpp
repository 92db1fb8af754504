// Puts fetches that the log and the archive have, and the store has not, through the frontier with no
// request.
//
// The log gives their order, which is that in which their links were queued, so each URL is near the head of
// its queue when its turn comes. The archive gives the answers, and also has those that never got a line.
#pragma once

#include <functional>

#include "crawler/crawl_files.hpp"
#include "crawler/page_reader.hpp"
#include "frontier/partition/partition.hpp"

namespace seine {

// After a crash: what lies beyond the last commit. Returns how many pages came from the archive.
std::uint64_t replay_uncommitted(Partition&, CrawlFiles&, const CrawlFolder&, const PageReader&);

struct Replayed {
  std::uint64_t pages = 0;      // that came from the archive
  std::uint64_t bad_lines = 0;  // of the log
};

// For a repair: all that the folder has. A logged page that the archive lacks is queued, unless it is known.
// `on_page` is told the count so far.
Replayed replay_all(Partition&, const CrawlFolder&, const PageReader&,
                    const std::function<void(std::uint64_t)>& on_page);

}  // namespace seine
