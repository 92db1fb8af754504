#include "crawler/resource_queue.hpp"

#include <set>

#include "frontier/runtime/runtime.hpp"

namespace seine {
namespace {

std::shared_ptr<Visit> visit_for(Lease lease, std::shared_ptr<const ResourceRequest> request) {
  lease.via = request->referrer;
  lease.trap_state.referrer_policy = ReferrerPolicy::unsafe_url;  // the browser has applied the page's
  lease.trusted &= request->first_party;
  return std::make_shared<Visit>(Visit{.lease = std::move(lease), .resource = std::move(request)});
}

}  // namespace

Time ResourceQueue::lease(std::size_t most, std::vector<std::shared_ptr<Visit>>& visits) {
  Time ask_again = never;
  std::set<std::string_view> busy_hosts;
  for (auto next = waiting_.begin(); next != waiting_.end() && most > 0;) {
    const ResourceRequest& request = **next;
    const UrlView url(request.url);
    const bool is_busy = busy_hosts.contains(url.authority());
    if (!is_busy && !request.is_awaited()) {
      next = waiting_.erase(next);
      continue;
    }
    ResourceTurn turn = is_busy ? ResourceTurn() : frontier_.lease_resource(request.ownership, url);
    ask_again = std::min(ask_again, turn.ask_again);
    const bool is_its_own = turn.lease && turn.lease->kind == LeaseKind::resource;
    if (turn.lease) {
      --most;
      visits.push_back(is_its_own ? visit_for(std::move(*turn.lease), *next)
                                  : std::make_shared<Visit>(Visit{std::move(*turn.lease)}));
    }
    if (turn.refusal != Fault::none) request.answer({.fault = turn.refusal});
    if (is_its_own || turn.refusal != Fault::none) {
      next = waiting_.erase(next);
    } else {
      busy_hosts.insert(url.authority());
      ++next;
    }
  }
  return ask_again;
}

}  // namespace seine
