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

  // Whether `process` would wait with this page, as for a browser. Such a page goes through all processors on
  // a thread that holds up no other page, and its visit has `resources`.
  virtual bool would_wait(Visit&) const { return false; }
  // The crawler is going away. Every `process` that waits, now or later, returns soon.
  virtual void abandon() const {}
};

}  // namespace seine
