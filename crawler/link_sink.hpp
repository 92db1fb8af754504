#pragma once

#include "crawler/fetch/response.hpp"
#include "frontier/runtime/runtime.hpp"

namespace seine {

// Takes each visit at the end of its way, once, with its links. Safe from any thread.
class LinkSink {
 public:
  virtual ~LinkSink() = default;
  virtual void take(const Visit&, const LinkList&) = 0;
};

// The last sink of every crawl. Any other passes the visit on to this one.
class FrontierSink final : public LinkSink {
 public:
  explicit FrontierSink(Runtime& frontier) : frontier_(frontier) {}
  void take(const Visit& visit, const LinkList& links) override {
    frontier_.complete(visit.lease, visit.response.outcome, links);
  }

 private:
  Runtime& frontier_;
};

}  // namespace seine
