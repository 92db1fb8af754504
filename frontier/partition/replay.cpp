#include "frontier/partition/replay.hpp"

namespace seine {
namespace {

bool is_at_or_before(const ArchivePlace& one, const ArchivePlace& other) {
  return one.stored && other.stored && std::pair(one.file, one.offset) <= std::pair(other.file, other.offset);
}

bool knows_of(const UrlRecord& record, const PastFetch& fetch) {
  if (record.url.empty()) return false;
  if (is_at_or_before(fetch.archive, record.archive)) return true;
  // The archive alone gives the time only to the second, and a 304 leaves the record's place as it was.
  return fetch.logged ? record.time >= fetch.time : fetch.unchanged && record.time > fetch.time;
}

}  // namespace

bool has_url(PartitionState& state, std::string_view canonical_url) {
  return state.locked([&] { return state.lifecycle.record(canonical_url).has_value(); });
}

void trust_host(PartitionState& state, UrlView url) {
  state.locked([&] { state.trust(url.authority()); });
}

// It was fetched, so the rules of its own run allowed it, whatever these say.
void accept_past_url(PartitionState& state, const PastFetch& fetch) {
  if (has_url(state, fetch.url)) return;
  Candidates one;
  one.texts = fetch.url;
  Candidates::Item& item =
      one.items.emplace_back(Candidates::Item{.length = static_cast<std::uint32_t>(fetch.url.size()),
                                              .depth = fetch.depth,
                                              .fingerprint = state.fingerprinter(fetch.url)});
  state.admit(one, [&] {
    // The store does not have it, so a "seen" is the filter's error.
    item.verdict = Verdict::accepted;
    one.stats.verdicts = {};
    one.stats.verdicts[Verdict::accepted] = 1;
    state.enqueue(one, fetch.via, SkipLog::none);
  });
}

std::optional<Lease> lease_past_page(PartitionState& state, const PastFetch& fetch) {
  if (fetch.logged) accept_past_url(state, fetch);
  const Key fingerprint = state.fingerprinter(fetch.url);
  return state.locked([&]() -> std::optional<Lease> {
    auto record = state.lifecycle.record(fingerprint);
    if (!record || knows_of(*record, fetch)) return {};
    if (fetch.unchanged && record->status / 100 != 2) return {};  // the page that it confirms is lost
    const UrlView url(fetch.url);
    const std::uint32_t depth = record->depth;
    Host& host = state.hosts.find_or_add(url.authority(), false);
    if (record->state != UrlState::queued)
      state.lifecycle.requeue_held(host, fingerprint, std::move(*record), Revisit::if_changed);
    return state.scheduler.lease_past_page(host, url, depth, fetch.time);
  });
}

std::optional<Lease> lease_past_robots(PartitionState& state, UrlView origin_url, const PastFetch& fetch) {
  return state.locked([&]() -> std::optional<Lease> {
    Host* host = state.hosts.find(origin_url.authority());
    if (host == nullptr) return {};
    return state.scheduler.lease_past_robots(*host, origin_url.secure(), fetch.url, fetch.time);
  });
}

}  // namespace seine
