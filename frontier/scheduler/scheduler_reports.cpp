// The Scheduler's account of why a host waits.
#include <tuple>

#include "frontier/scheduler/scheduler.hpp"

namespace seine {
namespace {

HostReport figures_of(const HostRecord& record, const Politeness& politeness) {
  return {.name = record.name,
          .address = record.address,
          .queued = record.queued - record.cancelled - record.revisits,
          .in_flight = record.leased,
          .fetched = record.fetched,
          .failed = record.failed,
          .response_time = record.response_time,
          .delay = politeness.delay(record),
          .errors = record.errors,
          .paused = record.paused,
          .has_own_delay = record.delay.has_value()};
}

std::pair<HostWait, Time> wait_of_sleeper(const HostRecord& record, const Politeness& politeness, Time now) {
  if (record.wake_at <= now) return {HostWait::in_line, never};
  if (politeness.ready_at(Host{{}, record}) >= record.wake_at)
    return {politeness.reason_to_wait(record, now), record.wake_at};
  if (UrlQueues::due(record, UINT32_MAX) > now)
    return {record.generation != 0 ? HostWait::not_due : HostWait::retries, record.wake_at};
  return {HostWait::address, never};
}

}  // namespace

HostReport report_stored_host(const HostRecord& record, const PolitenessOptions& options, Time now) {
  const Politeness politeness(options, {});
  HostReport report = figures_of(record, politeness);
  report.queued += record.held.size();
  const Time polite = politeness.ready_at(Host{{}, record});
  if (record.paused) {
    report.wait = HostWait::paused;
  } else if (record.state == HostState::sleeping) {
    std::tie(report.wait, report.until) = wait_of_sleeper(record, politeness, now);
  } else if (record.state == HostState::active) {
    report.wait = polite > now ? politeness.reason_to_wait(record, now) : HostWait::ready;
    report.until = polite > now ? polite : never;
  } else if (record.state != HostState::idle) {
    report.wait = record.state == HostState::waiting ? HostWait::in_line : HostWait::budget;
  } else if (record.leased > 0) {
    report.wait = HostWait::fetching;
  }
  return report;
}

HostReport Scheduler::report(const Host& host, Time now) const {
  const HostRecord& record = host.record;
  HostReport report = figures_of(record, politeness_);
  for (const QueueEntry& entry : record.held) ++(entry.lease != 0 ? report.in_flight : report.queued);
  std::tie(report.wait, report.until) = wait_of(host, now);
  return report;
}

std::pair<HostWait, Time> Scheduler::wait_of(const Host& host, Time now) const {
  const HostRecord& record = host.record;
  if (record.paused) return {HostWait::paused, never};
  if (record.state == HostState::waiting) return {HostWait::in_line, never};
  if (record.state == HostState::over_budget) return {HostWait::budget, never};
  if (record.state == HostState::sleeping) return wait_of_sleeper(record, politeness_, now);
  for (const bool secure : {false, true}) {
    if (const GivenUp* reason = Politeness::given_up(host, secure, now))
      return {HostWait::given_up, reason->until};
  }
  if (record.state == HostState::idle)
    return {record.leased > 0 ? HostWait::fetching : HostWait::done, never};
  if (host.waits_for_address) return {HostWait::address, never};
  if (host.leases > 0 && next_lease_at(host) == never) return {HostWait::fetching, never};

  const Time polite = politeness_.ready_at(host);
  if (const Time due = UrlQueues::due(record, reach(host)); due > std::max(polite, now)) {
    return {HostWait::retries, due};
  }
  if (polite <= now) return {HostWait::ready, never};
  return {politeness_.reason_to_wait(record, now), polite};
}

}  // namespace seine
