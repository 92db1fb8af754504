// The Scheduler's way for what a page in a browser asks for. Such a URL is in no queue and has no record.
#include "frontier/scheduler/scheduler.hpp"

namespace seine {
namespace {

// A page does not hold its tab for a longer Retry-After.
constexpr Duration longest_hold_for_resource = std::chrono::seconds(10);

}  // namespace

ResourceTurn Scheduler::lease_resource(UrlView url, Time now) {
  if (rules_.judge_lists(url) != Verdict::accepted) return {.refusal = Fault::excluded};
  if (network_.down()) return {.refusal = Fault::no_route};
  Host& host = hosts_.find_or_add_target(url);
  const bool secure = url.secure();
  if (const GivenUp* reason = Politeness::given_up(host, secure, now)) return {.refusal = reason->fault};
  if (host.record.paused) return {.refusal = Fault::deferred};
  if (host.record.blocked_until > now && host.record.origin(secure).failures > 0)
    return {.refusal = robots_.is_due(host, secure, now) ? Fault::robots_unavailable : Fault::connect};
  if (host.record.blocked_until > now + longest_hold_for_resource) return {.refusal = Fault::overloaded};

  if (host.robots_leased || host.transfers >= politeness_.most_transfers(host.record)) return {};
  if (const Time ready = politeness_.resource_ready_at(host); ready > now) return {.ask_again = ready};
  const bool robots = options_.politeness.robots && robots_.is_due(host, secure, now);
  Host& target = target_of(host, secure, robots);
  if (&target != &host && !takes_turn_at(target, host, now))
    return {.ask_again = host.record.robots_redirect.not_before};
  if (!ready_.has_room(target.record.address)) return {};

  Leases out;
  Lease& lease = grant(host, secure, robots, never, now, out);
  if (!robots) {
    active_leases_.at(lease.id).resource = true;
    lease.kind = LeaseKind::resource;
    lease.url = url.text();
    lease.robots_rules = robots_.rules(host, secure);
  }
  reconsider(host);
  return {std::move(lease)};
}

}  // namespace seine
