#pragma once

#include <list>

#include "crawler/fetch/response.hpp"

namespace seine {

class Runtime;

// The requests of pages in the browser, while they wait for their hosts. For one thread.
class ResourceQueue {
 public:
  explicit ResourceQueue(Runtime& frontier) : frontier_(frontier) {}

  void add(std::shared_ptr<const ResourceRequest> request) { waiting_.push_back(std::move(request)); }
  // Appends at most so many visits: for the requests whose turn it is, or for their hosts' robots.txt. It
  // answers those that are refused. Returns when to ask again, unless a visit that ends makes that sooner.
  Time lease(std::size_t most, std::vector<std::shared_ptr<Visit>>& visits);

 private:
  Runtime& frontier_;
  std::list<std::shared_ptr<const ResourceRequest>> waiting_;
};

}  // namespace seine
