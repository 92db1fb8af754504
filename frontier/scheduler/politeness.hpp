#pragma once

#include "frontier/model/lease.hpp"
#include "frontier/model/options.hpp"
#include "frontier/queue/host.hpp"
#include "frontier/scheduler/host_report.hpp"

namespace seine {

// How long a host is left alone, and when it is given up. It keeps nothing: all is in the Host.
class Politeness {
 public:
  static constexpr Duration longest_hold = std::chrono::hours(1);  // for Retry-After and any back-off
  // From this many failures in a row, a host is parked and probed with robots.txt, which costs no URL.
  static constexpr std::uint32_t failures_before_parking = 3;

  // `recovery`: nobody knows what the crashed run did last, so every host counts as contacted then.
  Politeness(const PolitenessOptions& options, Time recovery) : options_(options), recovery_(recovery) {}

  // From the end of one request to the start of the next, and between two starts.
  Duration delay(const HostRecord&) const;
  // No host is ready before this.
  Time first_ready() const { return recovery_ + options_.delay; }
  Time ready_at(const Host&) const;
  // The same for a request of a page in a browser, which waits only for what the server has asked for.
  Time resource_ready_at(const Host&) const;
  // For a host that is not ready.
  HostWait reason_to_wait(const HostRecord&, Time now) const;
  std::uint32_t most_transfers(const HostRecord&) const;

  std::uint32_t retries_for(Fault) const;
  Duration back_off(std::uint32_t failures) const;

  // `counts` is false for a request that began before the host's last setback: eight connections that
  // fail together are one failure.
  void note_answer(Host&, bool secure, const Outcome&, bool counts, Time now) const;
  // `blame_origin` is false where the URL alone may be at fault.
  void note_failure(Host&, bool secure, const Outcome&, bool blame_origin, Time now) const;
  static void hold(HostRecord&, Duration, Time now);
  static const GivenUp* given_up(const Host&, bool secure, Time now);
  static void reset_failures(Host&);

 private:
  Duration least_delay(const HostRecord&) const;
  static void give_up(Host&, bool secure, const Outcome&, Time now);

  const PolitenessOptions& options_;
  Time recovery_;
};

}  // namespace seine
