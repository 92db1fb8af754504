#include "frontier/service/calls.hpp"

#include "frontier/partition/rule_changes.hpp"

namespace seine::calls {
namespace {

// These bound how long a call holds its partition's lock, and how long it takes.
constexpr std::size_t urls_per_lock = 512;
constexpr std::size_t leases_per_lock = 256;
constexpr std::size_t locks_per_call = 40;

void set(QueueSettings& queue, const ConfigureQueue& call) {
  using enum ConfigureQueue::Setting;
  if (call.setting == all) queue = call.value;
  if (call.setting == delay) queue.delay = call.value.delay;
  if (call.setting == pause) queue.paused = call.value.paused;
  if (call.setting == block) queue.blocked_until = call.value.blocked_until;
  if (call.setting == limit) queue.limit = call.value.limit;
}

void put_some(PartitionState& state, std::span<ClientUrl> urls) {
  std::vector<Key> fingerprints;
  fingerprints.reserve(urls.size());
  for (const ClientUrl& url : urls) fingerprints.push_back(state.fingerprinter(url.url));
  state.read_ahead([&](WriteBuffer::ReadAhead& ahead) {
    for (const ClientUrl& url : urls)
      state.hosts.expect_record(url.key.empty() ? url.key_or_host() : url.key, ahead);
  });
  const auto pass = state.failure.guard([&] { return state.seen.enter(urls.size()); });
  state.locked([&] {
    ClientQueues& queues = state.client_queues.value();
    std::vector<ClientUrl*> valid;
    for (std::size_t i = 0; i < urls.size(); ++i) {
      if (!queues.check(urls[i])) continue;
      fingerprints[valid.size()] = fingerprints[i];
      valid.push_back(&urls[i]);
    }
    fingerprints.resize(valid.size());
    // The filter spares a new URL the read, and the store has the last word on every other.
    std::array<bool, urls_per_lock> is_new{};
    state.seen.insert(fingerprints, is_new.data(), pass);
    std::vector<Key> doubtful;
    for (std::size_t i = 0; i < valid.size(); ++i) {
      if (!is_new[i]) doubtful.push_back(fingerprints[i]);
    }
    const auto prefetched = state.buffer.prefetch(Table::urls, std::move(doubtful));
    const Time now = state.clock.now();
    for (std::size_t i = 0; i < valid.size(); ++i) {
      const Key fingerprint = fingerprints[i];
      const auto stored = is_new[i] ? std::nullopt : state.buffer.get(Table::urls, fingerprint, prefetched);
      if (!stored && !is_new[i]) state.seen.keep(fingerprint, pass);
      if (!stored) state.lifecycle.note_accepted(fingerprint);
      queues.put(*valid[i], fingerprint, stored, is_new[i], now);
    }
  });
}

}  // namespace

void Offer::run(const CallContext&, Partition& partition) {
  std::vector<std::string_view> texts;
  std::vector<UrlMetadata> metadata;
  for (const MessageUrl& seed : seeds) {
    texts.emplace_back(seed.url);
    metadata.push_back(seed.metadata);
  }
  verdicts = partition.offer(texts, SeedSource::list, metadata);
}

void TakeLeases::run(const CallContext& context) {
  if (!context.hooks.gives_leases()) {
    finished = false;
    return;
  }
  Leases last;
  do {
    // No lease is given until then, which a client would take for an empty queue.
    if (context.runtime.is_full()) context.runtime.sync();
    last = context.runtime.lease(std::min(most - leases.size(), leases_per_lock), lifetime);
    for (Lease& lease : last.leases) {
      room -= std::min(room, lease.url.size() + lease.metadata.text.size());
      leases.push_back({lease.id, std::move(lease.url), lease.depth, std::move(lease.metadata)});
    }
  } while (last.leases.size() == leases_per_lock && !is_done());
  ask_again = std::min(ask_again, last.ask_again);
  finished &= last.finished;
  any_out |= last.any_out;
}

void Complete::run(const CallContext& context, Partition& partition) {
  LinkList links;
  for (Completion& done : completions) {
    if (context.runtime.is_full()) context.runtime.sync();
    const std::optional<Lease> lease = context.runtime.find_lease(partition, done.lease);
    done.taken = false;
    if (!lease) continue;
    links.clear();
    if (!done.location.empty()) {
      const UrlView url(lease->url);
      done.outcome.location = canonical_url(done.location, &url).value_or("");
      links.add(done.location, LinkKind::redirect, lease->metadata);
    }
    for (const MessageUrl& link : done.links) {
      link.metadata == UrlMetadata() ? links.add(link.url, LinkKind::page)
                                     : links.add(link.url, LinkKind::page, link.metadata);
    }
    if (links.cut_to_resolved_limit(lease->url) && done.outcome.fault == Fault::none)
      done.outcome.fault = Fault::too_many_links;
    done.taken = context.runtime.complete(*lease, done.outcome, links);
  }
}

void Extend::run(const CallContext&, Partition& partition) {
  PartitionState& state = partition.state();
  state.locked([&] {
    const Time now = state.clock.now();
    for (std::uint64_t& lease : leases) {
      if (!state.scheduler.extend(lease, now + lifetime, now)) lease = 0;
    }
  });
}

// NOLINTNEXTLINE(readability-make-member-function-const): all calls have one signature.
void ConfigureQueue::run(const CallContext&, Partition& partition) {
  PartitionState& state = partition.state();
  state.locked([&] {
    if (state.client_queues) {
      if (key.empty()) return state.client_queues->set_default_delay(value.delay);
      return state.client_queues->configure(
          key, [&](QueueSettings& queue) { set(queue, *this); }, state.clock.now());
    }
    Host& host = state.hosts.find_or_add(key, false);
    state.manifest.paused_hosts -= host.record.paused ? 1 : 0;
    set(host.record, *this);
    state.manifest.paused_hosts += host.record.paused ? 1 : 0;
    if (setting == Setting::failures) {
      // A Retry-After still holds, but not the wait after a failure.
      host.record.blocked_until = std::min(host.record.blocked_until, host.record.retry_after);
      Politeness::reset_failures(host);
    }
    state.hosts.touch(host);
    state.scheduler.reconsider(host);
  });
}

void EmptyQueue::run(const CallContext&, Partition& partition) {
  PartitionState& state = partition.state();
  has_more = true;
  for (std::size_t step = 0; step < locks_per_call && has_more; ++step) {
    state.locked([&] {
      Host* host = state.hosts.find(key);
      const Time now = state.clock.now();
      if (host != nullptr) {
        removed += state.client_queues ? state.client_queues->erase_unfinished(key, urls_per_lock, now)
                                       : state.scheduler.remove_queued(*host, urls_per_lock, now);
      }
      has_more = host != nullptr && UrlQueues::due(host->record, UINT32_MAX) != never;
    });
  }
}

void Requeue::run(const CallContext&, Partition& partition) {
  PartitionState& state = partition.state();
  for (const Key url : urls)
    queued += state.locked([&] { return state.requeue(url, Revisit::forgotten); }) ? 1 : 0;
}

// NOLINTNEXTLINE(readability-make-member-function-const): all calls have one signature.
void ChangeExclude::run(const CallContext&, Partition& partition) {
  PartitionState& state = partition.state();
  state.locked([&] {
    auto stored =
        state.buffer.read<ExcludeChanges>(Table::settings, exclude_changes_key).value_or(ExcludeChanges());
    std::erase(stored.added, pattern);
    std::erase(stored.removed, pattern);
    (adds ? stored.added : stored.removed).push_back(pattern);
    stored.time = std::max(time, stored.time + Duration(1));
    state.buffer.write(Table::settings, exclude_changes_key, stored);
    state.rules.set_exclude_changes(std::move(stored));
    note_changed_lists(state);
  });
}

void NodeState::run(const CallContext& context) {
  if (change != Change::none) context.hooks.pause(change == Change::pause);
  paused += context.hooks.is_paused() ? 1 : 0;
  addresses.push_back(context.hooks.address());
}

void PutUrls::run(const CallContext&, Partition& partition) {
  for (std::span rest(urls); !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), urls_per_lock));
    put_some(partition.state(), some);
    rest = rest.subspan(some.size());
  }
}

void GetUrls::run(const CallContext& context, Partition& partition) {
  PartitionState& state = partition.state();
  if (context.hooks.gives_leases())
    state.locked([&] { state.client_queues.value().lease(wanted, state.clock.now()); });
}

void DeleteUrls::run(const CallContext&, Partition& partition) {
  PartitionState& state = partition.state();
  for (const Key url : urls) {
    state.locked([&] {
      const auto record = state.lifecycle.record(url);
      if (!record || record->created > created_until || (!key.empty() && record->metadata.queue != key))
        return;
      state.client_queues.value().erase(url, *record, state.clock.now());
      ++deleted;
    });
  }
}

void CountUrls::run(const CallContext&, Partition& partition) {
  PartitionState& state = partition.state();
  state.locked([&] { state.client_queues.value().count(key, counts, state.clock.now()); });
}

}  // namespace seine::calls
