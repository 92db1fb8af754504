#include "frontier/cluster/seed_router.hpp"

namespace seine {

std::vector<Verdict> SeedRouter::offer(std::span<const std::string_view> seeds, SeedSource source,
                                       std::span<const UrlMetadata> metadata) {
  const std::scoped_lock one_at_a_time(offering_);
  const Candidates judged = node_.rules.judge_seeds(seeds, source);
  std::unique_lock lock(mutex_);
  offer_under_way_ = true;
  const bool first_seeds = reading_first_seeds_;
  if (first_seeds) first_seeds_unfinished_ = true;
  widening_ |= !judged.scope_additions.empty();
  lock.unlock();
  if (!judged.scope_additions.empty()) {
    node_.outage.retry([&] {
      announce_();
      scope_chunks_ = node_.crawl.registry().add_to_scope(judged.scope_additions, first_seeds);
    });
  }

  // One that the rules refuse goes along too, to be counted.
  std::map<std::uint32_t, LinkMessage> messages;
  std::vector<std::string_view> allowed;
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const std::string_view url = judged.url(judged.items[i]);
    LinkMessage& message = messages[url.empty() ? 0 : node_.crawl.partition_of(UrlView(url))];
    message.kind = source == SeedSource::command_line ? LinkMessage::Kind::command_line_seeds
                                                      : LinkMessage::Kind::listed_seeds;
    message.from_person = source == SeedSource::person;
    message.urls.push_back({.url = std::string(url.empty() ? seeds[i] : url),
                            .metadata = i < metadata.size() ? metadata[i] : UrlMetadata(),
                            .is_invalid = url.empty()});
    if (judged.items[i].verdict == Verdict::accepted) allowed.push_back(url);
  }
  // It takes a round trip for each partition, and nobody asks which seeds of a list were new.
  const auto states = first_seeds ? UrlStates(allowed.size())
                                  : node_.outage.retry([&] { return node_.crawl.states_of(allowed); });
  post(messages);
  lock.lock();
  offer_under_way_ = false;

  std::vector<Verdict> verdicts;
  auto state = states.begin();
  for (const Candidates::Item& item : judged.items)
    verdicts.push_back(item.verdict == Verdict::accepted && *state++ ? Verdict::seen : item.verdict);
  return verdicts;
}

void SeedRouter::widen_scope(std::span<const std::string_view> seeds) {
  const std::scoped_lock one_at_a_time(offering_);
  const std::string additions = node_.rules.judge_seeds(seeds, SeedSource::list).scope_additions;
  if (!additions.empty())
    node_.outage.retry([&] { scope_chunks_ = node_.crawl.registry().add_to_scope(additions, false); });
}

void SeedRouter::post(const std::map<std::uint32_t, LinkMessage>& messages) {
  MessageBatcher batcher;
  batcher.add(messages);
  const std::scoped_lock lock(mutex_);
  sender_.add(batcher.take(++batches_));
}

void SeedRouter::note_list(Key digest) {
  const std::scoped_lock lock(mutex_);
  lists_.push_back(digest);
}

bool SeedRouter::has_list(Key digest) {
  const bool known = node_.outage.retry([&] { return node_.crawl.registry().has_seed_list(digest); });
  if (known) first_seeds_unfinished_ = true;
  return known;
}

void SeedRouter::tidy() {
  sender_.take_finished();
  if (sender_.take_loss()) {
    // In a Cluster their record lies on another shard, and would keep the next run from reading them.
    try {
      node_.outage.retry([&] { node_.crawl.registry().forget_seed_lists(); });
    } catch (const StoreUnavailable&) {
      // The node is stopping anyway, and the loss is what the user has to hear of.
    }
    throw std::runtime_error(
        "Redis has lost some of this node's seeds. Start the node again, and give it those seeds again");
  }
  if (!reading_first_seeds_ && first_seeds_unfinished_ && sender_.undelivered_bytes() == 0) {
    node_.crawl.registry().finish_seeds();
    first_seeds_unfinished_ = false;
    has_finished_first_seeds_ = true;
  }
  std::unique_lock lock(mutex_);
  const std::vector<Key> safe = sender_.empty() ? std::exchange(lists_, {}) : std::vector<Key>();
  lock.unlock();
  for (const Key digest : safe) node_.crawl.registry().note_seed_list(digest);
}

SeedRouter::State SeedRouter::state() {
  const std::scoped_lock lock(mutex_);
  const bool more_coming = reading_first_seeds_ || offer_under_way_;
  widening_ &= more_coming || sender_.undelivered_bytes() > 0;
  return {more_coming || first_seeds_unfinished_ || !sender_.empty(), widening_, batches_ + calls_};
}

}  // namespace seine
