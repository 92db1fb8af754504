// The Scheduler's way out: from the ready queue to a lease.
#include "frontier/scheduler/scheduler.hpp"

#include <algorithm>

#include "frontier/model/last_good.hpp"

namespace seine {
namespace {

// Bounds how long one call holds the lock, when hosts yield no lease: they are given up, or share an address.
constexpr std::size_t most_fruitless_steps = 500;

// How often a host that is busy is asked whether it can take another host's request for robots.txt.
constexpr Duration between_turns = std::chrono::milliseconds(10);
// A host that gives up waiting for its address sleeps this long for each that waits or sleeps. So however
// many they are, 4,000 at most come back in a second.
constexpr Duration sleep_for_each_waiting = std::chrono::microseconds(250);

void describe(const Host& host, const QueueEntry& entry, Lease& lease) {
  lease.kind = entry.sitemap ? LeaseKind::sitemap : LeaseKind::page;
  lease.url = host.record.url_of(entry);
  lease.depth = entry.depth;
  lease.trap_state = entry.trap_state;
  lease.metadata = entry.metadata;
  lease.boost = entry.boost;
}

// The failure that the host was given up for belongs to a URL that was tried, and to no other.
Outcome outcome_without_request(const GivenUp& reason, bool untried) {
  if (!untried || reason.fault == Fault::private_address)
    return {.fault = reason.fault, .detail = reason.detail};
  return {.fault = reason.fault,
          .detail = "no request was made, since its host had been given up, at that time until " +
                    rfc_3339(reason.until) +
                    (reason.detail.empty() ? "" : ". An earlier request had failed: " + reason.detail),
          .given_up_until = reason.until};
}

}  // namespace

Scheduler::Scheduler(const FrontierOptions& options, Manifest& manifest, WriteBuffer& buffer,
                     HostTable& hosts, UrlQueues& queues, Revisits& revisits, UrlLifecycle& lifecycle,
                     const Rules& rules, Time now)
    : options_(options),
      stats_(manifest.stats),
      hosts_(hosts),
      queues_(queues),
      revisits_(revisits),
      lifecycle_(lifecycle),
      rules_(rules),
      politeness_(options.politeness, manifest.last_recovery),
      robots_(buffer, options.politeness.robots_agent),
      own_network_(manifest.probe_origins, options),
      network_(options.slot ? *options.slot->network : own_network_),
      is_own_([&slot = options.slot, fingerprint = Fingerprinter(manifest.seed)](const std::string& origin) {
        return !slot || partition_of(UrlView(origin + '/'), fingerprint, slot->partitions) == slot->partition;
      }),
      ready_(options.politeness.per_address, options.slot ? options.slot->addresses : nullptr),
      last_lease_(std::uint64_t{options.slot ? options.slot->partition : 0} << lease_id_partition_shift |
                  now.time_since_epoch().count()) {
  if (options.slot) network_.add_probe_origins(manifest.probe_origins);
}

Scheduler::~Scheduler() {
  if (options_.slot) network_.drop_probe_origins(is_own_);
}

void Scheduler::reconsider(Host& host) {
  const HostState state = host.record.state;
  if (state == HostState::waiting || host.waits_for_address) return;
  const bool has_work = UrlQueues::due(host.record, reach(host)) != never;
  if (state == HostState::active) {
    ready_.schedule(host, next_lease_at(host));
    if (host.leases > 0 || (has_work && !turn_is_over(host))) return;
  }
  if (state == HostState::sleeping && has_work && next_lease_at(host) >= host.record.wake_at) return;
  const HostState without_work = host.record.queued > 0 ? HostState::over_budget : HostState::idle;
  hosts_.set_state(host, has_work ? HostState::waiting : without_work);
}

UrlQueues::Reach Scheduler::reach(const Host& host) const {
  if (!hosts_.within_budget(host)) return {};
  std::uint32_t deepest = UINT32_MAX;
  // A URL keeps the depth at which it is first found. Where that decides what is crawled, one level
  // is finished before the next begins.
  if (options_.rules.max_depth) {
    for (const QueueEntry& entry : host.record.held) deepest = std::min(deepest, entry.depth);
  }
  return deepest;
}

bool Scheduler::turn_is_over(const Host& host) const {
  return host.turn >= options_.limits.leases_per_turn && hosts_.any_waiting();
}

Time Scheduler::next_lease_at(const Host& host) const {
  const bool busy = host.robots_leased || host.transfers >= politeness_.most_transfers(host.record);
  if (busy || host.record.paused || turn_is_over(host)) return never;
  return std::max({UrlQueues::due(host.record, reach(host)), politeness_.ready_at(host), host.reserved_until,
                   host.record.robots_redirect.not_before});
}

bool Scheduler::within_budgets() const {
  const Budgets& budgets = options_.budgets;
  return (budgets.pages == 0 || stats_.urls.fetched + stats_.urls.in_flight < budgets.pages) &&
         (budgets.bytes == 0 || stats_.bytes + uncounted_bytes_ < budgets.bytes);
}

bool Scheduler::is_excluded(const Host& host, const QueueEntry& entry) const {
  const auto lists = rules_.lists();
  if (lists->exclude.empty() && !lists->blocklist) return false;
  const std::string url = host.record.url_of(entry);
  return lists->judge(UrlView(url)) != Verdict::accepted;
}

Leases Scheduler::lease(std::size_t most, Time deadline, Time now) {
  expire(now);
  hosts_.wake(now);
  revisits_.release(now, [this](Host& host) { reconsider(host); });
  Leases out;
  const auto has_work = [&] {
    return within_budgets() && (hosts_.active() + hosts_.sleeping() > 0 || hosts_.any_waiting());
  };
  // While all wait out a crash, the search for a ready host would only draw the whole backlog into memory.
  if (now < politeness_.first_ready() && has_work()) return {.ask_again = politeness_.first_ready()};
  if (network_.down() && most > 0) {
    const bool due = has_work() && network_.start_probe(now);
    if (const auto probe_origin = network_.take_probe_origin(is_own_))
      probe(*probe_origin, deadline, now, out);
    most = due ? 1 : 0;
  }

  bool backlog_is_stuck = false;
  for (std::size_t steps = 0;
       out.leases.size() < most && steps < most + most_fruitless_steps && within_budgets(); ++steps) {
    Host* host = ready_.pop(now);
    if (host == nullptr) host = next_from_backlog(now);
    backlog_is_stuck = host == nullptr;
    if (backlog_is_stuck) break;
    if (next_lease_at(*host) <= now) serve(*host, deadline, now, out);
    reconsider(*host);
  }

  out.any_out = !active_leases_.empty();
  out.finished = active_leases_.empty() && !has_work() && !(revisits_.bounds().is_set() && within_budgets());
  if (has_work()) {
    const bool more_to_start = hosts_.any_waiting() && !backlog_is_stuck;
    out.ask_again = network_.down() ? network_.next_probe()
                    : more_to_start ? now
                                    : std::min(ready_.next_time(), hosts_.next_wake());
  }
  out.ask_again = std::min(out.ask_again, revisits_.next_due());
  if (!deadlines_.empty()) out.ask_again = std::min(out.ask_again, deadlines_.begin()->first);
  return out;
}

bool Scheduler::expect_reads(std::size_t leases, Time now, WriteBuffer::ReadAhead& ahead) {
  // Where few queues share the leases, each gives many, and is seldom on the ready queue.
  constexpr std::size_t most_chunks = 8;
  const auto chunks =
      static_cast<std::uint32_t>(std::clamp<std::size_t>(leases / 2 / (hosts_.active() + 1), 1, most_chunks));
  std::vector<const Host*> next = hosts_.expect_backlog(leases, ahead);
  const bool is_whole = std::erase(next, nullptr) == 0;
  ready_.list_first(leases, next);
  if (hosts_.active() < leases) {
    for (auto out = active_leases_.begin(); out != active_leases_.end() && leases-- > 0; ++out)
      next.push_back(out->second.host);
  }
  for (const Host* host : next) {
    queues_.expect_head(host->record, chunks, now, ahead);
    robots_.expect(host->record, ahead);
  }
  return is_whole;
}

// No active host is ready, so any that has no lease out can do without its place.
Host* Scheduler::next_from_backlog(Time now) {
  if (hosts_.any_waiting() && hosts_.is_full()) {
    const auto crowd = static_cast<Duration::rep>(ready_.waiting_for_room() + hosts_.sleeping());
    const Time until_room = now + crowd * sleep_for_each_waiting;
    Host* const latest = ready_.latest();
    if (Host* host =
            latest != nullptr && latest->scheduled > until_room ? nullptr : ready_.take_last_waiting()) {
      hosts_.put_to_sleep(*host, until_room);
    } else if (latest != nullptr) {
      hosts_.put_to_sleep(*latest, latest->scheduled);
      ready_.schedule(*latest, never);
    }
  }
  return hosts_.activate_next();
}

std::optional<Lease> Scheduler::lease_past_page(Host& host, UrlView url, std::uint32_t depth, Time time) {
  const auto [entry, first_try] = queues_.take(host.record, url, depth);
  if (entry == nullptr) return {};
  hosts_.touch(host);
  if (first_try) hosts_.charge(host, +1);
  Leases out;
  grant_page(host, *entry, never, time, out);
  active_leases_.at(out.leases.front().id).past = true;
  return std::move(out.leases.front());
}

std::optional<Lease> Scheduler::lease_past_robots(Host& host, bool secure, std::string_view url, Time time) {
  if (!robots_.is_due(host, secure, time) || RobotsCache::url(host, secure) != url) return {};
  Leases out;
  active_leases_.at(grant(host, secure, true, never, time, out).id).past = true;
  return std::move(out.leases.front());
}

std::optional<Lease> Scheduler::find(std::uint64_t id) const {
  const auto found = active_leases_.find(id);
  if (found == active_leases_.end() || found->second.robots || found->second.resource) return {};
  const Host& host = *found->second.host;
  Lease lease{.id = id};
  describe(host, *std::ranges::find(host.record.held, id, &QueueEntry::lease), lease);
  return lease;
}

void Scheduler::serve(Host& host, Time deadline, Time now, Leases& out) {
  auto [entry, first_try] = queues_.next(host.record, reach(host), now);
  hosts_.touch(host);
  // A page that is excluded now keeps its last answer.
  if (entry != nullptr && entry->revisit == Revisit::scheduled)
    entry = lifecycle_.begin_revisit(host, *entry, is_excluded(host, *entry), now);
  if (entry == nullptr) return;
  if (first_try) hosts_.charge(host, +1);

  if (is_excluded(host, *entry)) {
    lifecycle_.settle(host, *entry,
                      {.fault = Fault::excluded, .detail = "an exclusion pattern or a blocklist matches it"},
                      now);
    return;
  }
  if (const GivenUp* reason = Politeness::given_up(host, entry->secure, now)) {
    lifecycle_.settle(host, *entry, outcome_without_request(*reason, first_try), now);
    return;
  }
  const bool robots = options_.politeness.robots && robots_.is_due(host, entry->secure, now);
  Host& target = target_of(host, entry->secure, robots);
  if (&target != &host && !takes_turn_at(target, host, now)) return;
  if (const std::string& address = target.record.address; !ready_.has_room(address)) {
    ready_.wait_for_room(host, address);
  } else if (robots) {
    grant(host, entry->secure, true, deadline, now, out);
  } else {
    grant_page(host, *entry, deadline, now, out);
  }
}

Host& Scheduler::target_of(Host& host, bool secure, bool robots) {
  if (!robots || !RobotsCache::is_elsewhere(host, secure)) return host;
  return hosts_.find_or_add_target(UrlView(host.record.robots_redirect.url));
}

// The guest's robots.txt redirects to the target, whose delay and limit hold for that request too. If the
// target is not ready, the guest is told when to come back.
bool Scheduler::takes_turn_at(Host& target, Host& guest, Time now) {
  const bool busy = target.record.paused || target.transfers >= politeness_.most_transfers(target.record);
  const Time ready = std::max(politeness_.ready_at(target), busy ? now + between_turns : now);
  if (ready == now) return true;

  Time& turn = guest.record.robots_redirect.not_before;
  if (target.reserved_until <= now || target.reserved_by == &guest) {
    turn = ready;
    target.reserved_by = &guest;
    target.reserved_until = ready + between_turns;
  } else {
    turn = target.last_turn_given =
        std::max(target.last_turn_given, ready) + std::max(politeness_.delay(target.record), between_turns);
  }
  return false;
}

void Scheduler::grant_page(Host& host, QueueEntry& entry, Time deadline, Time now, Leases& out) {
  Lease& lease = grant(host, entry.secure, false, deadline, now, out);
  lifecycle_.start(entry, lease.id);
  active_leases_.at(lease.id).first_attempt = entry.failures() == 0;
  describe(host, entry, lease);
  lease.via = lifecycle_.page_before(entry);
  lease.robots_rules = robots_.rules(host, entry.secure);
  if (entry.revisit != Revisit::no) describe_earlier_visit(entry, lease);
}

void Scheduler::describe_earlier_visit(const QueueEntry& entry, Lease& lease) const {
  UrlRecord earlier = lifecycle_.record(lease.url).value();
  lease.is_revisit = EarlierVisit(earlier).page_time != Time();
  lease.earlier_rendering = earlier.rendering.reason;
  lease.trap_state.found_later |= lease.is_revisit || entry.revisit == Revisit::if_changed;
  if (lease.is_revisit && earlier.history.digest == 0) lease.unread_copy = best_copy(earlier);
  if (entry.revisit != Revisit::if_changed || earlier.status / 100 != 2) return;
  lease.validators = std::move(earlier.validators);
  lease.earlier_fetch = earlier.time;
  lease.earlier_place = earlier.archive;
}

void Scheduler::probe(const std::string& origin, Time deadline, Time now, Leases& out) {
  const std::string root = origin + '/';
  const UrlView url(root);
  Host* host = hosts_.find(url.authority());
  if (host == nullptr || host->leases > 0 || host->record.paused || politeness_.ready_at(*host) > now ||
      RobotsCache::is_elsewhere(*host, url.secure()) || !ready_.has_room(host->record.address)) {
    return;
  }
  grant(*host, url.secure(), true, deadline, now, out);
  network_.note_probed();
  reconsider(*host);
}

Lease& Scheduler::grant(Host& host, bool secure, bool robots, Time deadline, Time now, Leases& out) {
  Host& target = target_of(host, secure, robots);
  Lease& lease = out.leases.emplace_back();
  lease.id = ++last_lease_;
  lease.address = target.record.address;
  lease.trusted = target.record.trusted;
  if (robots) {
    host.robots_leased = true;
    lease.kind = LeaseKind::robots;
    lease.url = RobotsCache::url(host, secure);
  }

  active_leases_[lease.id] = {.host = &host,
                              .target = &target,
                              .robots = robots,
                              .secure = secure,
                              .address = lease.address,
                              .start = now,
                              .start_before = std::exchange(target.last_start, now),
                              .deadline = deadline,
                              .counted_failures = host.counted_failures};
  if (deadline != never) deadlines_.emplace(deadline, lease.id);
  ready_.occupy(lease.address);
  ++host.leases;
  if (&target != &host) ++target.leases;  // which keeps it in memory
  ++target.transfers;
  ++host.turn;
  return lease;
}

}  // namespace seine
