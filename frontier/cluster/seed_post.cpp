#include "frontier/cluster/seed_post.hpp"

namespace seine {

std::vector<Verdict> SeedPost::offer(std::span<const std::string_view> seeds, SeedSource source,
                                     std::span<const Label> labels) {
  const std::scoped_lock one_at_a_time(offering_);
  const Candidates judged = parts_.rules.judge_seeds(seeds);
  std::unique_lock lock(mutex_);
  offer_under_way_ = true;
  const bool first_seeds = reading_first_seeds_;
  if (first_seeds) first_seeds_unfinished_ = true;
  widening_ |= !judged.scope_additions.empty();
  lock.unlock();
  if (!judged.scope_additions.empty()) {
    parts_.outage.insist([&] {
      announce_();
      scope_chunks_ = parts_.crawl.directory().add_to_scope(judged.scope_additions, first_seeds);
    });
  }

  // One that the rules refuse goes along too, to be counted.
  std::map<std::uint32_t, Parcel> parcels;
  std::vector<std::string_view> allowed;
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const std::string_view url = judged.url(judged.items[i]);
    Parcel& parcel = parcels[url.empty() ? 0 : parts_.crawl.partition_of(UrlView(url))];
    parcel.kind =
        source == SeedSource::command_line ? Parcel::Kind::command_line_seeds : Parcel::Kind::listed_seeds;
    parcel.from_person = source == SeedSource::person;
    parcel.urls.push_back({.url = std::string(url.empty() ? seeds[i] : url),
                           .label = i < labels.size() ? labels[i] : Label(),
                           .is_invalid = url.empty()});
    if (judged.items[i].verdict == Verdict::accepted) allowed.push_back(url);
  }
  // It takes a round trip for each partition, and nobody asks which seeds of a list were new.
  const auto states = first_seeds ? UrlStates(allowed.size())
                                  : parts_.outage.insist([&] { return parts_.crawl.states_of(allowed); });
  post(parcels);
  lock.lock();
  offer_under_way_ = false;

  std::vector<Verdict> verdicts;
  auto state = states.begin();
  for (const Candidates::Item& item : judged.items)
    verdicts.push_back(item.verdict == Verdict::accepted && *state++ ? Verdict::seen : item.verdict);
  return verdicts;
}

void SeedPost::post(const std::map<std::uint32_t, Parcel>& parcels) {
  MailSorter sorter;
  sorter.add(parcels);
  const std::scoped_lock lock(mutex_);
  mail_.add(sorter.take(++batches_));
}

void SeedPost::note_list(Key digest) {
  const std::scoped_lock lock(mutex_);
  lists_.push_back(digest);
}

bool SeedPost::has_list(Key digest) {
  const bool known = parts_.outage.insist([&] { return parts_.crawl.directory().has_seed_list(digest); });
  if (known) first_seeds_unfinished_ = true;
  return known;
}

void SeedPost::tidy() {
  mail_.take_finished();
  if (mail_.take_loss()) {
    // In a Cluster their record lies on another shard, and would keep the next run from reading them.
    try {
      parts_.outage.insist([&] { parts_.crawl.directory().forget_seed_lists(); });
    } catch (const RedisTrouble&) {
      // The node is stopping anyway, and the loss is what the user has to hear of.
    }
    throw std::runtime_error(
        "Redis has lost some of this node's seeds. Start the node again, and give it those seeds again");
  }
  if (!reading_first_seeds_ && first_seeds_unfinished_ && mail_.undelivered_bytes() == 0) {
    parts_.crawl.directory().finish_seeds();
    first_seeds_unfinished_ = false;
    has_finished_first_seeds_ = true;
  }
  std::unique_lock lock(mutex_);
  const std::vector<Key> safe = mail_.empty() ? std::exchange(lists_, {}) : std::vector<Key>();
  lock.unlock();
  for (const Key digest : safe) parts_.crawl.directory().note_seed_list(digest);
}

SeedPost::State SeedPost::state() {
  const std::scoped_lock lock(mutex_);
  const bool more_coming = reading_first_seeds_ || offer_under_way_;
  widening_ &= more_coming || mail_.undelivered_bytes() > 0;
  return {more_coming || first_seeds_unfinished_ || !mail_.empty(), widening_, batches_};
}

}  // namespace seine
