#pragma once

#include "crawler/fetch/response.hpp"
#include "frontier/model/link.hpp"

namespace seine {

// One step in the work on a response that has a status. The crawler's workers run its processors in order,
// many pages at once, so each must be safe from any thread. An exception ends the crawl.
class PageProcessor {
 public:
  virtual ~PageProcessor() = default;
  // It may add to the visit's outcome and to its links, which start empty and may borrow from the visit.
  virtual void process(Visit&, LinkList&) const = 0;
};

}  // namespace seine
