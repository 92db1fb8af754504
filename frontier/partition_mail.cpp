// What a Partition does with the mail of a cluster's other partitions.
#include "frontier/partition.hpp"

namespace seine {

void Partition::receive(Key inbox_entry, const std::vector<Parcel>& parcels) {
  expect_hosts(parcels);
  for (const Parcel& parcel : parcels) {
    if (parcel.kind == Parcel::Kind::links) {
      receive_links(parcel);
    } else if (parcel.kind == Parcel::Kind::forgetting) {
      for (const PostedUrl& posted : parcel.urls) forget(posted.url);
    } else {
      std::vector<std::string_view> seeds;
      std::vector<Label> labels;
      for (const PostedUrl& posted : parcel.urls) {
        seeds.emplace_back(posted.url);
        labels.push_back(posted.label);
      }
      const SeedSource listed = parcel.from_person ? SeedSource::person : SeedSource::list;
      offer(seeds, parcel.kind == Parcel::Kind::listed_seeds ? listed : SeedSource::command_line, labels);
    }
  }
  locked([&] { ledger_.erase(Table::inbox, inbox_entry); });
}

// In two round trips, and outside the lock, where each new host would take one of its own inside it.
void Partition::expect_hosts(const std::vector<Parcel>& parcels) {
  std::vector<Key> hosts;
  std::vector<Key> domains;
  std::unique_lock lock(mutex_);
  for (const Parcel& parcel : parcels) {
    for (const PostedUrl& posted : parcel.urls) {
      if (!posted.is_invalid) hosts_.list_unknown(UrlView(posted.url).authority(), hosts, domains);
    }
  }
  lock.unlock();
  store_.expect(Table::hosts, hosts);
  store_.expect(Table::domains, domains);
}

void Partition::receive_links(const Parcel& parcel) {
  Candidates candidates;
  for (const PostedUrl& link : parcel.urls) {
    rules_.add_judged(link.url, {.depth = link.depth, .trail = link.trail, .kind = link.kind}, checks_,
                      candidates);
  }
  admit(candidates, [&] {
    enqueue(candidates, parcel.via, options_.skip_log);
    for (const Candidates::Item& item : candidates.items) revisit_with_cookie(item, {}, 0);
  });
}

void Partition::drop_from_outbox(std::span<const std::uint64_t> batches) {
  locked([&] {
    for (const std::uint64_t number : batches) ledger_.erase(Table::outbox, {number, 0});
  });
}

}  // namespace seine
