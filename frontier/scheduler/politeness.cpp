#include "frontier/scheduler/politeness.hpp"

#include <algorithm>

#include "frontier/model/fault_policy.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

// A host then spends at most a third of its time on us.
constexpr int delay_per_response_time = 2;
constexpr Duration longest_delay_for_slowness = 30s;
// The extra delay after 429 and 503, in parts of the first back-off: 1 s to 60 s by default.
constexpr int first_slowdown_divisor = 5;
constexpr int longest_slowdown_factor = 12;
constexpr std::uint32_t most_refusals = 32;
constexpr std::uint32_t least_expiries_forgiven = 10;
constexpr Duration time_given_up = 1h;

// When the host may be asked again, if `wait` has to pass after its last request and after `recovery`.
Time ready_after(const Host& host, Duration wait, Time recovery) {
  const Time last = std::max({host.record.last_contact, host.last_start, recovery});
  return std::max(host.record.blocked_until, last + wait);
}

}  // namespace

Duration Politeness::least_delay(const HostRecord& host) const {
  if (host.delay || options_.host_delays.empty()) return host.delay.value_or(options_.delay);
  for (const std::string_view name : {std::string_view(host.name), UrlView::name_of(host.name)}) {
    if (const auto found = options_.host_delays.find(name); found != options_.host_delays.end())
      return found->second;
  }
  return options_.delay;
}

Duration Politeness::delay(const HostRecord& host) const {
  const Duration least = least_delay(host);
  const Duration for_slowness =
      least == 0s ? 0s : std::min(host.response_time * delay_per_response_time, longest_delay_for_slowness);
  return std::max({least, std::min(host.crawl_delay, options_.max_crawl_delay), for_slowness}) +
         host.slowdown;
}

Time Politeness::ready_at(const Host& host) const { return ready_after(host, delay(host.record), recovery_); }

Time Politeness::resource_ready_at(const Host& host) const {
  const HostRecord& record = host.record;
  const Duration asked = std::min(record.crawl_delay, options_.max_crawl_delay) + record.slowdown;
  return ready_after(host, asked, recovery_);
}

HostWait Politeness::reason_to_wait(const HostRecord& host, Time now) const {
  if (host.blocked_until > now) {
    return host.http.failures + host.https.failures > 0 ? HostWait::parked : HostWait::retry_after;
  }
  if (host.slowdown > 0s) return HostWait::overloaded;
  if (delay(host) == least_delay(host)) return HostWait::delay;
  return delay(host) <= host.crawl_delay ? HostWait::crawl_delay : HostWait::slow;
}

std::uint32_t Politeness::most_transfers(const HostRecord& host) const {
  const bool failing = host.refusals > 0 || (host.http.answered && host.http.failures > 0) ||
                       (host.https.answered && host.https.failures > 0);
  const bool known =
      !host.address.empty() || (options_.outside_clients && (host.http.answered || host.https.answered));
  return failing || !known ? 1 : options_.per_host;
}

std::uint32_t Politeness::retries_for(Fault fault) const {
  if (fault == Fault::lease_expired && options_.outside_clients)
    return std::max(options_.retries, least_expiries_forgiven);
  return std::min(options_.retries, policy_for(fault).most_retries);
}

Duration Politeness::back_off(std::uint32_t failures) const {
  return std::min(std::min(options_.retry_wait, longest_hold) * (1L << std::min(failures - 1, 24U)),
                  longest_hold);
}

void Politeness::note_answer(Host& host, bool secure, const Outcome& outcome, bool counts, Time now) const {
  HostRecord& record = host.record;
  record.origin(secure).answered = true;
  record.origin(secure).failures = 0;
  if (const Duration time = outcome.response_time; time > 0s)  // not every outcome tells it
    record.response_time = record.response_time == 0s ? time : (record.response_time + time) / 2;

  const Duration first_slowdown = options_.retry_wait / first_slowdown_divisor;
  if (fault_of_status(outcome.status) != Fault::overloaded) {
    if (!counts) return;
    record.refusals = 0;
    record.slowdown = record.slowdown * 3 / 4;
    if (record.slowdown < first_slowdown / 4) record.slowdown = {};
  } else if (counts) {
    ++host.counted_failures;
    record.slowdown =
        std::clamp(record.slowdown * 2, first_slowdown, options_.retry_wait * longest_slowdown_factor);
    if (++record.refusals >= most_refusals) give_up(host, secure, outcome, now);
  }
}

void Politeness::note_failure(Host& host, bool secure, const Outcome& outcome, bool blame_origin,
                              Time now) const {
  OriginRecord& origin = host.record.origin(secure);
  ++host.counted_failures;
  ++origin.failures;
  if (!blame_origin && origin.failures < failures_before_parking) return;

  // A host that has worked is likely to come back, and has a queue to lose.
  const bool went_silent = origin.answered && policy_for(outcome.fault).silence != Silence::none;
  const std::uint32_t allowed = went_silent ? 2 * options_.retries + 2 : retries_for(outcome.fault);
  const bool will_be_probed = !blame_origin && options_.robots;
  if (origin.failures > allowed && !will_be_probed) {
    give_up(host, secure, outcome, now);
  } else {
    hold(host.record, back_off(origin.failures), now);
  }
}

void Politeness::hold(HostRecord& host, Duration wait, Time now) {
  host.blocked_until = std::max(host.blocked_until, now + std::min(wait, longest_hold));
}

void Politeness::give_up(Host& host, bool secure, const Outcome& outcome, Time now) {
  host.given_up[secure ? 1 : 0] =
      std::make_unique<GivenUp>(GivenUp{now + time_given_up, outcome.fault, outcome.detail});
}

const GivenUp* Politeness::given_up(const Host& host, bool secure, Time now) {
  const GivenUp* reason = host.given_up[secure ? 1 : 0].get();
  return reason != nullptr && now < reason->until ? reason : nullptr;
}

void Politeness::reset_failures(Host& host) {
  host.given_up = {};
  host.record.http.failures = host.record.https.failures = host.record.refusals = 0;
}

}  // namespace seine
