#include "frontier/scheduler/client_queues.hpp"

#include "base/ascii.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

constexpr UrlQueues::Reach any_lane = UINT32_MAX;
constexpr std::size_t most_client_leases = 2'000'000;  // of a partition, at about 130 bytes each
constexpr std::size_t bytes_per_leased_url = 200;      // beside its texts
// These bound how long one call holds the lock.
constexpr std::size_t most_queues_passed_over = 10'000;
constexpr int most_empty_pops = 64;

QueueEntry entry_of(Key fingerprint, std::uint32_t generation) {
  return {.target = std::string(fingerprint.bytes()), .generation = generation};
}

}  // namespace

ClientUrl ClientUrl::of(UrlRecord record) {
  return {std::move(record.url),
          std::move(record.metadata.queue),
          std::move(record.metadata.text),
          true,
          record.metadata.due,
          record.created};
}

std::string ClientUrl::key_or_host() const {
  if (!key.empty()) return key;
  const std::size_t slashes = url.find("://");
  if (slashes == std::string::npos) return {};
  std::string_view authority = std::string_view(url).substr(slashes + 3);
  authority = authority.substr(0, authority.find_first_of("/?#"));
  authority.remove_prefix(authority.rfind('@') + 1);
  if (authority.empty() || std::ranges::any_of(authority, ascii::is_space)) return {};
  return ascii::lower(UrlView::name_of(authority));
}

ClientQueues::ClientQueues(const FrontierOptions& options, const Store& store, Manifest& manifest,
                           WriteBuffer& buffer, HostTable& hosts, UrlQueues& queues, Time now)
    : options_(options), manifest_(manifest), buffer_(buffer), hosts_(hosts), queues_(queues) {
  store.scan(Table::leases, [&](Key fingerprint, std::string_view bytes) {
    // The statistics have already taken every lease back.
    --manifest_.stats.urls.queued;
    ++manifest_.stats.urls.in_flight;
    deadlines_.emplace((leases_[fingerprint] = decode<ActiveLease>(bytes)).deadline, fingerprint);
  });
  expire(now);
}

template <class Work>
void ClientQueues::change(Host& host, Time now, const Work& work) {
  const auto count = [&](int sign) {
    if (host.record.unfinished() + host.record.fetched > 0) manifest_.client_queues.queues += sign;
    if (host.record.unfinished() > 0) manifest_.client_queues.active += sign;
  };
  count(-1);
  work();
  count(+1);
  hosts_.touch(host);
  place(host, now);
}

Time ClientQueues::ready_at(const HostRecord& queue) const {
  const Duration delay =
      queue.delay.value_or(manifest_.client_queues.delay.value_or(options_.politeness.delay));
  return std::max({UrlQueues::due(queue, any_lane), queue.blocked_until,
                   queue.last_contact == Time() ? Time() : queue.last_contact + delay});
}

std::uint64_t ClientQueues::allowance(const HostRecord& queue) {
  return queue.limit == 0 ? UINT64_MAX : queue.limit - std::min(queue.limit, queue.fetched + queue.leased);
}

void ClientQueues::place(Host& host, Time now) {
  const HostRecord& queue = host.record;
  if (queue.state == HostState::waiting) return;
  const Time ready = ready_at(queue);
  if (ready == never || allowance(queue) == 0) {
    hosts_.set_state(host, ready == never ? HostState::idle : HostState::over_budget);
  } else if (ready <= now) {
    hosts_.set_state(host, HostState::waiting);
  } else if (queue.state != HostState::sleeping || queue.wake_at != ready) {
    hosts_.set_state(host, HostState::idle);
    hosts_.put_to_sleep(host, ready);
  }
}

bool ClientQueues::check(ClientUrl& url) {
  const std::size_t key_size = url.key.empty() ? url.key_or_host().size() : url.key.size();
  if (!url.url.empty() && url.url.size() <= ClientUrl::longest_url && key_size > 0 &&
      key_size <= ClientUrl::longest_key && url.metadata.size() <= ClientUrl::longest_metadata) {
    return true;
  }
  constexpr std::size_t longest_example = 200;
  url.ack = Ack::skipped;
  ++manifest_.stats.links.verdicts[Verdict::invalid];
  add_example(manifest_.skip_examples, {Verdict::invalid, printable(url.url.substr(0, longest_example))});
  return false;
}

void ClientQueues::put(ClientUrl& url, Key fingerprint, const std::optional<std::string>& stored, bool is_new,
                       Time now) {
  Stats& stats = manifest_.stats;
  if (stored && !url.known) {
    ++stats.links.verdicts[Verdict::seen];
    url.ack = Ack::skipped;
    return;
  }
  UrlRecord record = stored ? decode<UrlRecord>(*stored) : UrlRecord{.url = url.url, .created = now};
  if (stored) {
    take_out(fingerprint, record, now);
    record.time = now;
  } else {
    ++stats.links.verdicts[Verdict::accepted];
  }
  if (!stored || !url.key.empty()) record.metadata.queue = url.key_or_host();
  record.metadata.text = url.metadata;
  record.metadata.due = url.known ? url.due : now;
  record.state = record.metadata.due == Time() ? UrlState::fetched : UrlState::queued;
  Host& host = hosts_.find_or_add(record.metadata.queue, false);
  change(host, now, [&] {
    if (record.state == UrlState::fetched) {
      record.time = now;
      ++host.record.fetched;
      ++stats.urls.fetched;
      return;
    }
    QueueEntry entry = entry_of(fingerprint, record.generation = ++host.record.generation);
    if (record.metadata.due > now) entry.metadata.due = record.metadata.due;
    queues_.push(host.record, entry);
    ++stats.urls.queued;
    // It was fetched, and is queued again at once.
    if (stored) ++manifest_.withdrawn.urls.fetched;
  });
  is_new ? buffer_.put_new_url(fingerprint, encode(record)) : buffer_.write(Table::urls, fingerprint, record);
  url.ack = Ack::ok;
}

void ClientQueues::take_out(Key fingerprint, const UrlRecord& record, Time now) {
  Host& host = hosts_.find_or_add(record.metadata.queue, false);
  change(host, now, [&] {
    if (record.state == UrlState::fetched) {
      --host.record.fetched;
      --manifest_.stats.urls.fetched;
      ++manifest_.withdrawn.urls.fetched;
    } else if (leases_.contains(fingerprint)) {
      end_lease(host, fingerprint);
    } else {
      queues_.cancel(host.record, entry_of(fingerprint, record.generation));
      --manifest_.stats.urls.queued;
    }
  });
}

void ClientQueues::lease(ClientLeases& wanted, Time now) {
  expire(now);
  if (!wanted.key.empty()) {
    if (Host* host = hosts_.find(wanted.key)) serve(*host, wanted, now);
    return;
  }
  hosts_.wake(now, 2 * wanted.queues + 16);
  // A queue that has had its turn joins the backlog behind this.
  const std::uint64_t end = manifest_.backlog.end;
  for (std::size_t passed_over = 0;
       manifest_.backlog.first != end && !wanted.is_full() && passed_over < most_queues_passed_over;) {
    if (!serve(hosts_.take_next(), wanted, now)) ++passed_over;
  }
}

bool ClientQueues::serve(Host& host, ClientLeases& wanted, Time now) {
  HostRecord& queue = host.record;
  std::uint64_t given = 0;
  change(host, now, [&] {
    const std::uint64_t most =
        std::min({wanted.per_queue, allowance(queue), most_client_leases - leases_.size()});
    for (int empty_pops = 0;
         given < most && wanted.room > 0 && empty_pops < most_empty_pops && ready_at(queue) <= now;) {
      const std::uint64_t cancelled = queue.cancelled;
      const std::optional<QueueEntry> entry = queues_.pop_due(queue, any_lane, now);
      if (!entry) {
        empty_pops += queue.cancelled == cancelled ? 1 : 0;
        continue;
      }
      const Key fingerprint = Key::from_bytes(entry->target);
      const ActiveLease lease{host.key, entry->generation, now + wanted.lifetime};
      leases_[fingerprint] = lease;
      deadlines_.emplace(lease.deadline, fingerprint);
      buffer_.write(Table::leases, fingerprint, lease);
      ++queue.leased;
      --manifest_.stats.urls.queued;
      ++manifest_.stats.urls.in_flight;
      const ClientUrl& url =
          wanted.urls.emplace_back(ClientUrl::of(buffer_.read<UrlRecord>(Table::urls, fingerprint).value()));
      wanted.room -= std::min(wanted.room, bytes_per_leased_url + url.url.size() + url.metadata.size());
      ++given;
    }
    if (given > 0) queue.last_contact = now;
  });
  if (given > 0) --wanted.queues;
  return given > 0;
}

void ClientQueues::end_lease(Host& host, Key fingerprint) {
  deadlines_.erase({leases_.at(fingerprint).deadline, fingerprint});
  leases_.erase(fingerprint);
  buffer_.erase(Table::leases, fingerprint);
  --host.record.leased;
  --manifest_.stats.urls.in_flight;
}

void ClientQueues::give_back(Key fingerprint, Time now) {
  const ActiveLease lease = leases_.at(fingerprint);
  Host* host = hosts_.find(lease.queue);
  if (host == nullptr) throw std::runtime_error("the store is damaged: a queue's record is missing");
  change(*host, now, [&] {
    end_lease(*host, fingerprint);
    QueueEntry entry = entry_of(fingerprint, lease.generation);
    entry.attempts = entry.expiries = 1;  // which puts it ahead of those that were never leased
    queues_.push(host->record, entry);
    ++manifest_.stats.urls.queued;
  });
}

void ClientQueues::expire(Time now) {
  while (!deadlines_.empty() && deadlines_.begin()->first <= now) give_back(deadlines_.begin()->second, now);
}

void ClientQueues::configure(std::string_view key, const std::function<void(QueueSettings&)>& set, Time now) {
  Host& host = hosts_.find_or_add(key, false);
  change(host, now, [&] { set(host.record); });
}

void ClientQueues::set_default_delay(std::optional<Duration> delay) {
  if (std::exchange(manifest_.client_queues.delay, delay) != delay) hosts_.end_all_sleep();
}

void ClientQueues::erase(Key fingerprint, const UrlRecord& record, Time now) {
  take_out(fingerprint, record, now);
  buffer_.erase(Table::urls, fingerprint);
  ++manifest_.stats.urls.removed;
}

std::size_t ClientQueues::erase_unfinished(std::string_view key, std::size_t most, Time now) {
  Host* host = hosts_.find(key);
  if (host == nullptr) return 0;
  if (host->record.leased > 0) {
    std::vector<Key> leased;
    for (const auto& [fingerprint, lease] : leases_) {
      if (lease.queue == host->key) leased.push_back(fingerprint);
    }
    for (const Key fingerprint : leased) give_back(fingerprint, now);
  }
  std::size_t erased = 0;
  change(*host, now, [&] {
    while (erased < most && host->record.queued > 0) {
      const std::optional<QueueEntry> entry = queues_.pop_due(host->record, any_lane, never);
      if (!entry) continue;
      buffer_.erase(Table::urls, Key::from_bytes(entry->target));
      ++erased;
    }
  });
  manifest_.stats.urls.queued -= erased;
  manifest_.stats.urls.removed += erased;
  return erased;
}

void ClientQueues::count(std::string_view key, QueueCounts& counts, Time now) {
  expire(now);
  if (key.empty()) {
    const UrlStats& urls = manifest_.stats.urls;
    counts.unfinished += urls.queued + urls.in_flight;
    counts.leased += urls.in_flight;
    counts.completed += urls.fetched;
    counts.queues += manifest_.client_queues.queues;
    counts.active_queues += manifest_.client_queues.active;
  } else if (const Host* host = hosts_.find(key)) {
    const HostRecord& queue = host->record;
    counts.unfinished += queue.unfinished();
    counts.leased += queue.leased;
    counts.completed += queue.fetched;
    counts.queues += queue.unfinished() + queue.fetched > 0 ? 1 : 0;
    counts.active_queues += queue.unfinished() > 0 ? 1 : 0;
  }
}

}  // namespace seine
