// The Dispatcher's way out: from the timetable to a lease.
#include "frontier/schedule/dispatcher.hpp"

#include <algorithm>

namespace seine {
namespace {

// Bounds how long one call holds the lock, when hosts yield no lease: they are given up, or share an address.
constexpr std::size_t most_fruitless_steps = 500;

const std::string& address_for(const Host& host, bool secure, bool robots) {
  const RobotsRedirect* redirect = robots ? RobotsKeeper::elsewhere(host, secure) : nullptr;
  return redirect != nullptr ? redirect->address : host.record.address;
}

void describe(const Host& host, const QueueEntry& entry, Lease& lease) {
  lease.kind = entry.sitemap ? LeaseKind::sitemap : LeaseKind::page;
  lease.url = host.url_of(entry);
  lease.depth = entry.depth;
  lease.trail = entry.trail;
  lease.label = entry.label;
}

}  // namespace

Dispatcher::Dispatcher(const FrontierOptions& options, Summary& summary, Ledger& ledger, HostTable& hosts,
                       HostQueues& queues, Bookkeeper& bookkeeper, ListCheck is_listed, Time now)
    : options_(options),
      books_(summary.books),
      hosts_(hosts),
      queues_(queues),
      bookkeeper_(bookkeeper),
      is_listed_(std::move(is_listed)),
      politeness_(options.politeness, summary.last_recovery),
      robots_(ledger, options.politeness.robots_agent),
      own_network_(summary.witnesses, options),
      network_(options.seat ? *options.seat->network : own_network_),
      is_own_([&seat = options.seat, fingerprint = Fingerprinter(summary.seed)](const std::string& origin) {
        return !seat || partition_of(UrlView(origin + '/'), fingerprint, seat->partitions) == seat->partition;
      }),
      timetable_(options.politeness.per_address, options.seat ? options.seat->addresses : nullptr),
      last_lease_(now.time_since_epoch().count()) {
  if (options.seat) network_.add_witnesses(summary.witnesses);
}

Dispatcher::~Dispatcher() {
  if (options_.seat) network_.drop_witnesses(is_own_);
}

void Dispatcher::reconsider(Host& host) {
  const Standing standing = host.record.standing;
  if (standing == Standing::waiting || host.waits_for_address) return;
  const bool has_work = HostQueues::due(host.record, reach(host)) != never;
  if (standing == Standing::active) {
    timetable_.schedule(host, next_lease_at(host));
    if (host.leases > 0 || (has_work && !turn_is_over(host))) return;
  }
  const Standing without_work = host.record.queued > 0 ? Standing::shelved : Standing::idle;
  hosts_.set_standing(host, has_work ? Standing::waiting : without_work);
}

HostQueues::Reach Dispatcher::reach(const Host& host) const {
  if (!hosts_.within_budget(host)) return {};
  std::uint32_t deepest = UINT32_MAX;
  // A URL keeps the depth at which it is first found. Where that decides what is crawled, one level
  // is finished before the next begins.
  if (options_.rules.max_depth) {
    for (const QueueEntry& entry : host.record.held) deepest = std::min(deepest, entry.depth);
  }
  return deepest;
}

bool Dispatcher::turn_is_over(const Host& host) const {
  return host.turn >= options_.limits.leases_per_turn && hosts_.any_waiting();
}

Time Dispatcher::next_lease_at(const Host& host) const {
  const bool busy = host.robots_leased || host.transfers >= politeness_.most_transfers(host.record);
  if (busy || turn_is_over(host)) return never;
  return std::max(HostQueues::due(host.record, reach(host)), politeness_.ready_at(host));
}

bool Dispatcher::within_budgets() const {
  const Budgets& budgets = options_.budgets;
  return (budgets.pages == 0 || books_.urls.fetched + books_.urls.in_flight < budgets.pages) &&
         (budgets.bytes == 0 || books_.bytes + unbooked_bytes_ < budgets.bytes);
}

bool Dispatcher::is_excluded(const Host& host, const QueueEntry& entry) const {
  const RuleOptions& rules = options_.rules;
  if (rules.exclude.empty() && rules.blocklist == nullptr) return false;
  const std::string url = host.url_of(entry);
  return is_listed_(UrlView(url));
}

Leases Dispatcher::lease(std::size_t most, Time deadline, Time now) {
  expire(now);
  Leases out;
  const auto has_work = [&] { return within_budgets() && (hosts_.active() > 0 || hosts_.any_waiting()); };
  // While all wait out a crash, the search for a ready host would only draw the whole line into memory.
  if (now < politeness_.first_ready() && has_work()) return {.ask_again = politeness_.first_ready()};
  if (network_.down() && most > 0) {
    const bool due = has_work() && network_.start_probe(now);
    if (const auto witness = network_.take_witness(is_own_)) probe_witness(*witness, deadline, now, out);
    most = due ? 1 : 0;
  }

  std::size_t steps = 0;
  for (; out.leases.size() < most && steps < most + most_fruitless_steps && within_budgets(); ++steps) {
    Host* host = timetable_.pop(now);
    if (host == nullptr) host = hosts_.activate_next();
    if (host == nullptr) break;
    if (next_lease_at(*host) <= now) serve(*host, deadline, now, out);
    reconsider(*host);
  }

  out.any_out = !loans_.empty();
  out.finished = loans_.empty() && !has_work();
  if (has_work()) {
    const bool more_to_start = hosts_.any_waiting() && hosts_.active() < options_.limits.active_hosts;
    out.ask_again = network_.down() ? network_.next_probe() : more_to_start ? now : timetable_.next_time();
  }
  if (!deadlines_.empty()) out.ask_again = std::min(out.ask_again, deadlines_.begin()->first);
  return out;
}

std::optional<Lease> Dispatcher::find(std::uint64_t id) const {
  const auto found = loans_.find(id);
  if (found == loans_.end() || found->second.robots) return {};
  const Host& host = *found->second.host;
  Lease lease{.id = id};
  describe(host, *std::ranges::find(host.record.held, id, &QueueEntry::lease), lease);
  return lease;
}

void Dispatcher::serve(Host& host, Time deadline, Time now, Leases& out) {
  const auto [entry, first_try] = queues_.next(host.record, reach(host), now);
  hosts_.touch(host);
  if (entry == nullptr) return;
  if (first_try) hosts_.charge(host, +1);

  if (is_excluded(host, *entry)) {
    bookkeeper_.settle(host, *entry,
                       {.fault = Fault::excluded, .detail = "--exclude or a blocklist names it"}, now);
    return;
  }
  if (const GivenUp* reason = Politeness::given_up(host, entry->secure, now)) {
    bookkeeper_.settle(host, *entry, {.fault = reason->fault, .detail = reason->detail}, now);
    return;
  }
  const bool robots = options_.politeness.robots && robots_.is_due(host, entry->secure, now);
  if (const std::string& address = address_for(host, entry->secure, robots); !timetable_.has_room(address)) {
    timetable_.wait_for_room(host, address);
    return;
  }

  Lease& lease = lend(host, entry->secure, robots, deadline, now, out);
  if (robots) return;
  bookkeeper_.start(*entry, lease.id);
  loans_.at(lease.id).first_attempt = entry->failures() == 0;
  describe(host, *entry, lease);
  lease.robots_rules = robots_.rules(host, entry->secure);
  if (entry->revisit == Revisit::if_changed) {
    UrlRecord earlier = bookkeeper_.record(lease.url).value();
    lease.validators = std::move(earlier.validators);
    lease.earlier_fetch = earlier.time;
    lease.earlier_place = earlier.archive;
  }
}

void Dispatcher::probe_witness(const std::string& origin, Time deadline, Time now, Leases& out) {
  const std::string root = origin + '/';
  const UrlView url(root);
  Host* host = hosts_.find(url.authority());
  if (host == nullptr || host->leases > 0 || politeness_.ready_at(*host) > now ||
      !timetable_.has_room(address_for(*host, url.secure(), true))) {
    return;
  }
  lend(*host, url.secure(), true, deadline, now, out);
  network_.note_witness_asked();
  reconsider(*host);
}

Lease& Dispatcher::lend(Host& host, bool secure, bool robots, Time deadline, Time now, Leases& out) {
  Lease& lease = out.leases.emplace_back();
  lease.id = ++last_lease_;
  lease.address = address_for(host, secure, robots);
  lease.trusted = host.record.trusted;
  if (robots) {
    host.robots_leased = true;
    lease.kind = LeaseKind::robots;
    lease.url = RobotsKeeper::url(host, secure);
    const Host* target = hosts_.find(UrlView(lease.url).authority());
    lease.trusted = target != nullptr && target->record.trusted;
  }

  loans_[lease.id] = {.host = &host,
                      .robots = robots,
                      .secure = secure,
                      .address = lease.address,
                      .start = now,
                      .start_before = std::exchange(host.last_start, now),
                      .deadline = deadline,
                      .setbacks = host.setbacks};
  if (deadline != never) deadlines_.emplace(deadline, lease.id);
  timetable_.occupy(lease.address);
  ++host.leases;
  ++host.transfers;
  ++host.turn;
  return lease;
}

}  // namespace seine
