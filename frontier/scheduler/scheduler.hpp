#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <set>
#include <utility>

#include "frontier/model/lease.hpp"
#include "frontier/queue/url_lifecycle.hpp"
#include "frontier/scheduler/network_monitor.hpp"
#include "frontier/scheduler/politeness.hpp"
#include "frontier/scheduler/ready_queue.hpp"
#include "frontier/scheduler/robots_cache.hpp"

namespace seine {

// Hands out leases and takes them back. The caller locks.
//
// After anything happens to a host, `reconsider` puts it in the one place that fits: on the
// ready queue, in the backlog, asleep, over budget, or nowhere until one of its leases returns.
class Scheduler {
 public:
  Scheduler(const FrontierOptions&, Manifest&, WriteBuffer&, HostTable&, UrlQueues&, Revisits&, UrlLifecycle&,
            const Rules&, Time now);
  Scheduler(const Scheduler&) = delete;
  ~Scheduler();

  void reconsider(Host&);

  // The leases expire at `deadline`.
  Leases lease(std::size_t most, Time deadline, Time now);
  // For a request of a page in a browser. It takes a slot of its host and its address as any lease does, and
  // the host's next page waits its delay from then on. If it gets no answer, the host is not blamed.
  ResourceTurn lease_resource(UrlView, Time now);
  // Lists what about so many next leases will read. False if that list leads to further reads.
  bool expect_reads(std::size_t leases, Time now, WriteBuffer::ReadAhead&);
  // As much of a page's lease as completing it needs. Nothing if it is not out any more.
  std::optional<Lease> find(std::uint64_t id) const;
  // Leases for fetches that an earlier run has made at `time`. They wait for nothing, and their outcomes
  // count as of then. Nothing if the URL is not queued, or the origin's robots.txt was not due.
  std::optional<Lease> lease_past_page(Host&, UrlView, std::uint32_t depth, Time time);
  std::optional<Lease> lease_past_robots(Host&, bool secure, std::string_view url, Time time);
  // Frees the slots of a lease whose transfer has ended, and applies what the outcome says of the host.
  void release(std::uint64_t lease, const Outcome&, Time now);
  // Releases it if need be, and keeps it from expiring. False if it is unknown, expired or claimed.
  bool claim(std::uint64_t lease, const Outcome&, Time now);
  // Ends a claimed lease: its URL is settled, or is tried again.
  void finish(std::uint64_t lease, const Outcome&, Time now, Refund = Refund::none);
  // Gives a lease a new deadline. False if it is not out any more.
  bool extend(std::uint64_t lease, Time deadline, Time now);
  // Settles up to so many of the URLs that the host has queued as removed. Returns how many.
  std::size_t remove_queued(Host&, std::size_t most, Time now);
  // Takes back every lease that is not claimed, at no cost to its URL.
  void recall(Time now);

  bool network_down() const { return network_.down(); }
  // Needs no lock for a host that is not active.
  HostReport report(const Host&, Time now) const;

 private:
  struct ActiveLease {
    Host* host = nullptr;
    Host* target = nullptr;  // that gets the request: the host, unless its robots.txt redirects to another
    bool robots = false;
    bool resource = false;
    bool secure = false;
    bool first_attempt = true;
    std::string address;
    Time start;
    Time start_before;  // the host's `last_start` until then
    Time deadline;
    std::uint32_t counted_failures = 0;  // the host's, at the start
    std::uint64_t bytes = 0;             // as released
    bool released = false;
    bool claimed = false;
    bool excused = false;  // it failed while the network was down
    bool past = false;     // the fetch was made at `start`, by an earlier run
  };

  // scheduler.cpp
  UrlQueues::Reach reach(const Host&) const;
  bool turn_is_over(const Host&) const;
  Time next_lease_at(const Host&) const;
  bool within_budgets() const;
  bool is_excluded(const Host&, const QueueEntry&) const;
  Host* next_from_backlog(Time now);
  void serve(Host&, Time deadline, Time now, Leases&);
  Host& target_of(Host&, bool secure, bool robots);
  bool takes_turn_at(Host& target, Host& guest, Time now);
  void describe_earlier_visit(const QueueEntry&, Lease&) const;
  void grant_page(Host&, QueueEntry&, Time deadline, Time now, Leases&);
  void probe(const std::string& origin, Time deadline, Time now, Leases&);
  Lease& grant(Host&, bool secure, bool robots, Time deadline, Time now, Leases&);

  // scheduler_reports.cpp
  std::pair<HostWait, Time> wait_of(const Host&, Time now) const;

  // scheduler_outcomes.cpp
  void expire(Time now);
  void note_outcome(ActiveLease&, const Outcome&, Time now);
  void note_failure(Host&, bool secure, const Outcome&, bool blame_origin, Time now);

  const FrontierOptions& options_;
  const Stats& stats_;
  HostTable& hosts_;
  UrlQueues& queues_;
  Revisits& revisits_;
  UrlLifecycle& lifecycle_;
  const Rules& rules_;
  Politeness politeness_;
  RobotsCache robots_;
  NetworkMonitor own_network_;  // in a cluster it only keeps the probe origins, for the next owner
  NetworkMonitor& network_;     // that one, or the node's
  const NetworkMonitor::IsOwn is_own_;
  ReadyQueue ready_;
  boost::unordered_flat_map<std::uint64_t, ActiveLease> active_leases_;
  std::set<std::pair<Time, std::uint64_t>> deadlines_;
  std::uint64_t uncounted_bytes_ = 0;  // of the leases that are released
  std::uint32_t failing_hosts_named_ = 0;
  std::uint64_t last_lease_;  // starts at the partition and the time, so that no id comes twice
};

}  // namespace seine
