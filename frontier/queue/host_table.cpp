#include "frontier/queue/host_table.hpp"

#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

struct BacklogEntry {
  Key host;

  void fields(auto& io) { io(host); }
};

// The value of a sleeping host in the table of active ones.
struct Sleep {
  Time until;
  // What that time was worked out with.
  Duration delay{};
  Duration max_crawl_delay{};
  std::uint64_t other_delays = 0;

  void fields(auto& io) { io(until, delay, max_crawl_delay, other_delays); }
};

std::uint64_t digest_of_other_delays(const PolitenessOptions& options, const Manifest& manifest) {
  std::uint64_t digest = manifest.client_queues.delay.value_or(Duration(-1)).count() + 1;
  for (const auto& [host, delay] : options.host_delays) digest += Fingerprinter(delay.count())(host).low;
  return digest;
}

Host& required(Host* host) {
  if (host == nullptr) throw std::runtime_error("the store is damaged: a host's record is missing");
  return *host;
}

}  // namespace

HostTable::HostTable(WriteBuffer& buffer, Manifest& manifest, const FrontierOptions& options)
    : buffer_(buffer), manifest_(manifest), options_(options), fingerprint_(manifest.seed) {}

std::vector<Host*> HostTable::restore_active(const Store& store) {
  constexpr std::size_t hosts_per_read = 1000;
  std::vector<Key> keys;
  store.scan(Table::active, [&](Key key, std::string_view bytes) {
    if (bytes.empty()) return keys.push_back(key);
    const auto sleep = decode<Sleep>(bytes);
    const PolitenessOptions& now = options_.politeness;
    const bool still_right = now.delay >= sleep.delay && now.max_crawl_delay >= sleep.max_crawl_delay &&
                             sleep.other_delays == digest_of_other_delays(now, manifest_);
    add_wake_time(sleep.until, key);
    if (!still_right) add_wake_time({}, key);
    ++sleeping_;
  });
  std::vector<Host*> hosts;
  while (hosts.size() < keys.size()) {
    const std::span some(&keys[hosts.size()], std::min(hosts_per_read, keys.size() - hosts.size()));
    for (const auto& bytes : store.get_many(Table::hosts, some))
      hosts.push_back(&required(bytes ? &add(keys[hosts.size()], decode<HostRecord>(*bytes)) : nullptr));
  }
  active_ = hosts.size();
  return hosts;
}

Host* HostTable::resident(Key key) const {
  const auto found = resident_.find(key);
  return found != resident_.end() ? found->second.get() : nullptr;
}

Host* HostTable::find(Key key) {
  if (Host* host = resident(key)) return host;
  auto record = buffer_.read<HostRecord>(Table::hosts, key);
  return record ? &add(key, std::move(*record)) : nullptr;
}

Host& HostTable::add(Key key, HostRecord record) {
  return *(resident_[key] = std::make_unique<Host>(Host{key, std::move(record)}));
}

Host& HostTable::find_or_add(std::string_view name, bool linked) {
  const Key key = fingerprint_(name);
  if (Host* known = find(key)) return *known;

  const std::uint64_t partition = options_.slot ? options_.slot->partition : 0;
  const std::uint64_t id = partition << host_id_partition_shift | ++manifest_.hosts;
  Host& host = add(key, {{.name = std::string(name), .id = id}});
  touch(host);
  if (linked) {
    const Key its_domain = domain_key(name);
    DomainRecord& record = domain(its_domain);
    const std::uint32_t limit = options_.rules.traps.subdomains;
    if (++record.linked_hosts >= limit && limit != 0) crowded_domains_.insert(its_domain);
    buffer_.write(Table::domains, its_domain, record);
  }
  return host;
}

Host& HostTable::find_or_add_target(UrlView url) {
  const auto& slot = options_.slot;
  if (!slot || partition_of(url, fingerprint_, slot->partitions) == slot->partition)
    return find_or_add(url.authority(), false);
  const Key key = fingerprint_(url.authority());
  if (Host* known = resident(key)) return *known;
  // Its robots.txt rules are stored under this id, whose top bit no other host's has.
  Host& host = add(key, {{.name = std::string(url.authority()), .id = key.low | 1ULL << 63}});
  host.foreign = true;
  return host;
}

void HostTable::expect(std::string_view name, WriteBuffer::ReadAhead& ahead) const {
  const Key key = fingerprint_(name);
  if (resident_.contains(key)) return;
  buffer_.expect(Table::hosts, key, ahead);
  if (const Key domain = domain_key(name); !domains_.contains(domain))
    buffer_.expect(Table::domains, domain, ahead);
}

void HostTable::expect_record(std::string_view name, WriteBuffer::ReadAhead& ahead) const {
  if (const Key key = fingerprint_(name); !resident_.contains(key)) buffer_.expect(Table::hosts, key, ahead);
}

std::vector<const Host*> HostTable::expect_backlog(std::size_t most, WriteBuffer::ReadAhead& ahead) {
  std::vector<const Host*> hosts(
      std::min<std::uint64_t>(most, manifest_.backlog.end - manifest_.backlog.first));
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const Key ticket{manifest_.backlog.first + i, 0};
    if (!buffer_.expect(Table::backlog, ticket, ahead)) continue;
    const Key key = buffer_.read<BacklogEntry>(Table::backlog, ticket).value_or(BacklogEntry()).host;
    if (resident_.contains(key) || buffer_.expect(Table::hosts, key, ahead)) hosts[i] = find(key);
  }
  return hosts;
}

bool HostTable::is_one_too_many(UrlView url) {
  return !crowded_domains_.empty() && crowded_domains_.contains(domain_key(url.authority())) &&
         find(url.authority()) == nullptr;
}

void HostTable::touch(Host& host) {
  if (!host.foreign && !std::exchange(host.changed, true)) changed_.push_back(&host);
}

void HostTable::set_state(Host& host, HostState state) {
  const HostState before = std::exchange(host.record.state, state);
  if (before == state) return;
  touch(host);
  host.turn = 0;
  if (before == HostState::active || before == HostState::sleeping) {
    --(before == HostState::active ? active_ : sleeping_);
    if (host.record.wake_at != Time()) drop_wake_time(host);
    host.record.wake_at = {};
    buffer_.erase(Table::active, host.key);
  }
  if (state == HostState::active) {
    ++active_;
    buffer_.put(Table::active, host.key, {});
  }
  if (state == HostState::waiting)
    buffer_.write(Table::backlog, {manifest_.backlog.end++, 0}, BacklogEntry{host.key});
}

void HostTable::put_to_sleep(Host& host, Time until) {
  set_state(host, HostState::sleeping);
  host.record.wake_at = until;
  buffer_.write(Table::active, host.key,
                Sleep{until, options_.politeness.delay, options_.politeness.max_crawl_delay,
                      digest_of_other_delays(options_.politeness, manifest_)});
  add_wake_time(until, host.key);
  ++sleeping_;
}

void HostTable::add_wake_time(Time time, Key key) {
  wake_times_.emplace_back(time, key);
  std::push_heap(wake_times_.begin(), wake_times_.end(), std::greater());
}

// A queue that sleeps until next month may be woken every second, and would leave a stale time each time.
void HostTable::drop_wake_time(const Host& host) {
  constexpr std::size_t least_worth_it = 1024;
  stale_wake_times_.emplace_back(host.record.wake_at, host.key);
  if (stale_wake_times_.size() < std::max(least_worth_it, sleeping_)) return;
  std::sort(wake_times_.begin(), wake_times_.end());
  std::sort(stale_wake_times_.begin(), stale_wake_times_.end());
  std::vector<WakeTime> rest;  // sorted, and so a heap
  std::set_difference(wake_times_.begin(), wake_times_.end(), stale_wake_times_.begin(),
                      stale_wake_times_.end(), std::back_inserter(rest));
  wake_times_ = std::move(rest);
  stale_wake_times_.clear();
}

void HostTable::wake(Time now, std::size_t most) {
  for (; most > 0 && !wake_times_.empty() && wake_times_.front().first <= now; --most) {
    std::pop_heap(wake_times_.begin(), wake_times_.end(), std::greater());
    const auto [time, key] = wake_times_.back();
    wake_times_.pop_back();
    Host& host = required(find(key));
    if (host.record.state != HostState::sleeping || (time != host.record.wake_at && time != Time())) continue;
    if (time != Time()) host.record.wake_at = {};  // or its own time is still in the heap, and now stale
    set_state(host, HostState::waiting);
  }
}

void HostTable::end_all_sleep() {
  std::erase_if(wake_times_, [](const WakeTime& wake_time) { return wake_time.first == Time(); });
  for (std::size_t i = 0, count = wake_times_.size(); i < count; ++i)
    wake_times_.push_back({Time(), wake_times_[i].second});
  std::make_heap(wake_times_.begin(), wake_times_.end(), std::greater());
}

Host& HostTable::take_next() {
  const Key ticket{manifest_.backlog.first++, 0};
  const auto& place = buffer_.get_cached(Table::backlog, ticket);
  Host& host = required(place ? find(decode<BacklogEntry>(*place).host) : nullptr);
  buffer_.erase(Table::backlog, ticket);
  set_state(host, HostState::idle);
  return host;
}

Host* HostTable::activate_next() {
  if (!any_waiting() || is_full()) return nullptr;
  Host& host = take_next();
  set_state(host, HostState::active);
  return &host;
}

bool HostTable::within_budget(const Host& host) const {
  const SiteBudgets& budgets = options_.budgets.sites;
  if (budgets.per_host != 0 && host.record.taken >= budgets.per_host) return false;
  return budgets.per_domain == 0 || domain(domain_key(host.record.name)).taken < budgets.per_domain;
}

// Counted with or without a budget, since a later run may set one.
void HostTable::charge(Host& host, int pages, Refund left_out) {
  touch(host);
  if (left_out != Refund::host) host.record.taken += pages;
  if (left_out != Refund::none) return;
  const Key key = domain_key(host.record.name);
  DomainRecord& record = domain(key);
  record.taken += pages;
  buffer_.write(Table::domains, key, record);
}

void HostTable::flush() {
  for (Host* host : changed_) {
    buffer_.write(Table::hosts, host->key, host->record);
    host->changed = false;
  }
  changed_.clear();
  if (resident_.size() <= options_.limits.resident_hosts) return;
  erase_if(resident_, [](const auto& entry) {
    return entry.second->record.state != HostState::active && entry.second->leases == 0;
  });
}

DomainRecord& HostTable::domain(Key key) const {
  if (const auto found = domains_.find(key); found != domains_.end()) return found->second;
  if (domains_.size() >= options_.limits.active_hosts) domains_.clear();
  return domains_[key] = buffer_.read<DomainRecord>(Table::domains, key).value_or(DomainRecord());
}

Key HostTable::domain_key(std::string_view authority) const {
  return fingerprint_(registered_domain(UrlView::name_of(authority)));
}

}  // namespace seine
