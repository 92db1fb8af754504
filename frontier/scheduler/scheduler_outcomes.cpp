// The Scheduler's way back: from an outcome to what it means for the host and for the URL.
#include <algorithm>

#include "frontier/admission/blocklist/blocklist.hpp"
#include "frontier/model/fault_policy.hpp"
#include "frontier/scheduler/scheduler.hpp"

namespace seine {

void Scheduler::release(std::uint64_t lease, const Outcome& outcome, Time now) {
  const auto found = active_leases_.find(lease);
  if (found == active_leases_.end() || std::exchange(found->second.released, true)) return;
  ActiveLease& active = found->second;
  Host& host = *active.host;
  Host& target = *active.target;
  if (active.past) now = active.start;
  --target.transfers;
  active.bytes = outcome.bytes;
  uncounted_bytes_ += active.bytes;
  ready_.vacate(active.address);

  if (policy_for(outcome.fault).contacted || outcome.cut_off) {
    target.record.last_contact = std::max(target.record.last_contact, now);
  } else if (target.last_start == active.start && target.transfers == 0) {
    target.last_start = active.start_before;
  }
  // That nobody answered an earlier run says nothing about the host or the network now.
  if (!active.past || outcome.status != 0) note_outcome(active, outcome, now);
  hosts_.touch(host);
  reconsider(host);
  if (&target == &host) return;
  --target.leases;
  hosts_.touch(target);
  reconsider(target);
}

void Scheduler::note_outcome(ActiveLease& active, const Outcome& outcome, Time now) {
  Host& host = *active.host;
  Host& target = *active.target;
  const bool elsewhere = &target != &host;
  if (!outcome.address.empty()) target.record.address = outcome.address;
  if (outcome.fault == Fault::timeout || outcome.fault == Fault::too_slow) ++target.record.errors.timeouts;
  if (outcome.retry_after) {
    Politeness::hold(target.record, *outcome.retry_after, now);
    target.record.retry_after = std::min(target.record.blocked_until, now + *outcome.retry_after);
  }
  if (elsewhere && outcome.status != 0)
    politeness_.note_answer(target, UrlView(host.record.robots_redirect.url).secure(), outcome, true, now);
  if (outcome.crawl_delay && !active.robots) host.record.crawl_delay = *outcome.crawl_delay;
  if (active.resource && outcome.status == 0) return;

  const FaultPolicy& policy = policy_for(outcome.fault);
  if (outcome.status != 0) {
    const std::string origin = host.origin(active.secure);
    network_.note_answer(origin);
    if (options_.slot) own_network_.note_answer(origin);
  } else if (policy.silence != Silence::none) {
    active.excused = network_.note_silence(outcome, host.record.origin(active.secure).answered, now);
    if (active.excused) return;
  }

  const bool counts = active.counted_failures == host.counted_failures;
  if (active.robots) {
    // Whatever is wrong with the host that robots.txt redirects to, this one merely has no robots.txt to
    // give.
    Outcome seen = outcome;
    if (elsewhere && policy.retry != Retry::for_free && outcome.fault != Fault::none) {
      seen.fault = Fault::robots_unavailable;
    }
    // The blocklist holds for this request too. A site whose rules cannot be read is left alone.
    if (const auto blocklist = rules_.lists()->blocklist;
        blocklist && !seen.location.empty() && blocklist->blocks(UrlView(seen.location))) {
      seen.fault = Fault::robots_unavailable;
      seen.detail = "robots.txt redirects to a blocklisted URL";
    }
    if (!robots_.note(host, active.secure, seen, now)) {
      note_failure(host, active.secure, seen, true, now);
    } else if (seen.fault != Fault::deferred && host.record.robots_redirect.url.empty()) {
      politeness_.note_answer(host, active.secure, seen, counts, now);
    }
  } else if (outcome.status != 0) {
    politeness_.note_answer(host, active.secure, outcome, counts, now);
  } else if (counts &&
             (policy.retry == Retry::origin || (policy.retry == Retry::url && active.first_attempt))) {
    note_failure(host, active.secure, outcome, policy.retry == Retry::origin, now);
  }
}

void Scheduler::note_failure(Host& host, bool secure, const Outcome& outcome, bool blame_origin, Time now) {
  constexpr std::uint32_t most_named = 20;
  politeness_.note_failure(host, secure, outcome, blame_origin, now);
  // A host that never answered is soon given up. One that did may keep the user waiting for long.
  const OriginRecord& origin = host.record.origin(secure);
  const bool given_up = Politeness::given_up(host, secure, now) != nullptr;
  if (!origin.answered || (!given_up && origin.failures != Politeness::failures_before_parking) ||
      failing_hosts_named_ >= most_named) {
    return;
  }
  options_.notify({given_up ? Notice::host_given_up : Notice::host_failing, host.origin(secure),
                   most_named - ++failing_hosts_named_, outcome.fault});
}

bool Scheduler::claim(std::uint64_t lease, const Outcome& outcome, Time now) {
  const auto found = active_leases_.find(lease);
  if (found == active_leases_.end() || std::exchange(found->second.claimed, true)) return false;
  deadlines_.erase({found->second.deadline, lease});
  release(lease, outcome, now);
  return true;
}

void Scheduler::finish(std::uint64_t lease, const Outcome& outcome, Time now, Refund refund) {
  const ActiveLease active = std::move(active_leases_.at(lease));
  active_leases_.erase(lease);
  Host& host = *active.host;
  --host.leases;
  uncounted_bytes_ -= active.bytes;
  if (active.past) now = active.start;
  if (outcome.archive.stored) lifecycle_.note_archived(outcome.archive);
  if (active.robots) {
    host.robots_leased = false;
  } else if (active.resource) {
    lifecycle_.count_resource(outcome);
  } else {
    QueueEntry& entry = *std::find_if(host.record.held.begin(), host.record.held.end(),
                                      [&](const QueueEntry& held) { return held.lease == lease; });
    lifecycle_.stop(entry);
    const Retry retry = policy_for(outcome.fault).retry;
    const std::uint32_t failures = outcome.fault == Fault::lease_expired ? entry.expiries : entry.failures();
    if (active.past && outcome.status == 0 && retry != Retry::for_free) {
      lifecycle_.settle(host, entry, outcome, now);  // only the last of such tries is replayed
    } else if (active.excused || retry == Retry::for_free || retry == Retry::origin) {
      // It stays held, and is next.
    } else if (failures < politeness_.retries_for(outcome.fault)) {
      const Duration wait = retry == Retry::at_once ? Duration() : politeness_.back_off(failures + 1);
      lifecycle_.retry(host, entry, outcome, wait, now);
    } else {
      lifecycle_.settle(host, entry, outcome, now, refund);
    }
  }
  reconsider(host);
}

void Scheduler::expire(Time now) {
  const Outcome expired{.fault = Fault::lease_expired};
  while (!deadlines_.empty() && deadlines_.begin()->first <= now) {
    const std::uint64_t lease = deadlines_.begin()->second;
    claim(lease, expired, now);
    finish(lease, expired, now);
  }
}

bool Scheduler::extend(std::uint64_t lease, Time deadline, Time now) {
  expire(now);
  const auto found = active_leases_.find(lease);
  if (found == active_leases_.end() || found->second.claimed) return false;
  deadlines_.erase({std::exchange(found->second.deadline, deadline), lease});
  deadlines_.emplace(deadline, lease);
  return true;
}

std::size_t Scheduler::remove_queued(Host& host, std::size_t most, Time now) {
  std::size_t removed = 0;
  for (; most > 0 && UrlQueues::due(host.record, UINT32_MAX) != never; --most) {
    const auto [entry, first_try] = queues_.next(host.record, UINT32_MAX, never);
    if (entry == nullptr) continue;
    if (entry->revisit == Revisit::scheduled) {
      lifecycle_.begin_revisit(host, *entry, true, now);
      continue;
    }
    if (first_try) hosts_.charge(host, +1);
    lifecycle_.settle(host, *entry, {.fault = Fault::removed}, now);
    ++removed;
  }
  hosts_.touch(host);
  reconsider(host);
  return removed;
}

void Scheduler::recall(Time now) {
  std::vector<std::uint64_t> leases;
  for (const auto& [lease, active] : active_leases_) leases.push_back(lease);
  const Outcome deferred{.fault = Fault::deferred, .cut_off = true};
  for (const std::uint64_t lease : leases) {
    if (claim(lease, deferred, now)) finish(lease, deferred, now);
  }
}

}  // namespace seine
