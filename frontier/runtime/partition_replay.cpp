// What a Partition does with fetches that its log and its archive have, and its store has not.
#include "frontier/runtime/partition.hpp"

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

bool Partition::has_url(std::string_view canonical_url) const {
  return locked([&] { return lifecycle_.record(canonical_url).has_value(); });
}

void Partition::trust_host(UrlView url) {
  locked([&] { trust(url.authority()); });
}

// It was fetched, so the rules of its own run allowed it, whatever these say.
void Partition::accept_past_url(const PastFetch& fetch) {
  if (has_url(fetch.url)) return;
  Candidates one;
  one.texts = fetch.url;
  Candidates::Item& item =
      one.items.emplace_back(Candidates::Item{.length = static_cast<std::uint32_t>(fetch.url.size()),
                                              .depth = fetch.depth,
                                              .fingerprint = fingerprint_(fetch.url)});
  admit(one, [&] {
    // The store does not have it, so a "seen" is the filter's error.
    item.verdict = Verdict::accepted;
    one.stats.verdicts = {};
    one.stats.verdicts[Verdict::accepted] = 1;
    enqueue(one, fetch.via, SkipLog::none);
  });
}

std::optional<Lease> Partition::lease_past_page(const PastFetch& fetch) {
  if (fetch.logged) accept_past_url(fetch);
  const Key fingerprint = fingerprint_(fetch.url);
  return locked([&]() -> std::optional<Lease> {
    auto record = lifecycle_.record(fingerprint);
    if (!record || knows_of(*record, fetch)) return {};
    if (fetch.unchanged && record->status / 100 != 2) return {};  // the page that it confirms is lost
    const UrlView url(fetch.url);
    const std::uint32_t depth = record->depth;
    Host& host = hosts_.find_or_add(url.authority(), false);
    if (record->state != UrlState::queued)
      lifecycle_.requeue_held(host, fingerprint, std::move(*record), Revisit::if_changed);
    return scheduler_.lease_past_page(host, url, depth, fetch.time);
  });
}

void Partition::give_back(const Lease& past) { complete(past, {.fault = Fault::deferred}, {}); }

std::optional<Lease> Partition::lease_past_robots(UrlView origin_url, const PastFetch& fetch) {
  return locked([&]() -> std::optional<Lease> {
    Host* host = hosts_.find(origin_url.authority());
    if (host == nullptr) return {};
    return scheduler_.lease_past_robots(*host, origin_url.secure(), fetch.url, fetch.time);
  });
}

}  // namespace seine
