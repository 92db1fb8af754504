#include "frontier/admission/seen_set.hpp"

#include <algorithm>
#include <cmath>

#include "frontier/admission/filter_files.hpp"

namespace seine {
namespace {

// Small enough that the filter's rate hardly changes within one.
constexpr std::size_t keys_per_probe = 256;

}  // namespace

SeenSet::SeenSet(std::unique_ptr<detail::FreezingFilter> filter, const Store& store, double audit_share,
                 Notify notify, std::function<void()> store_all)
    : filter_(std::move(filter)),
      store_(store),
      notify_(std::move(notify)),
      store_all_(std::move(store_all)),
      stored_urls_([this](const detail::KeySink& take) {
        gate_.drain();
        store_all_();
        list_fingerprints(store_, take);
      }),
      audited_below_(audit_bound(audit_share)) {}

std::uint32_t SeenSet::audit_bound(double share) {
  return static_cast<std::uint32_t>(std::ceil(share * audit_range));
}

SeenSet::Pass SeenSet::enter(std::size_t keys) {
  if (filter_->is_over_memory_limit()) filter_->freeze_all(stored_urls_);
  Pass pass = gate_.enter();
  if (audited_below_ == audit_range || (!at_memory_limit_ && filter_->room() >= keys)) return pass;

  // From here on everyone comes this way, and waits while the first makes the change.
  pass.reset();
  const std::scoped_lock lock(changing_);
  if (audited_below_ != audit_range) {
    at_memory_limit_ = true;
    notify_({Notice::filter_at_memory_limit});
    gate_.drain();
    store_all_();
    audited_below_ = audit_range;
  }
  return gate_.enter();
}

void SeenSet::admit(Candidates& candidates, const Pass& /*entered*/) {
  const std::uint32_t below = audited_below_;
  const double share = static_cast<double>(below) / audit_range;
  LinkStats& stats = candidates.stats;
  const auto decide = [&](Candidates::Item& item, bool accepted) {
    item.verdict = accepted ? Verdict::accepted : Verdict::seen;
    ++stats.verdicts[item.verdict];
  };

  std::array<Candidates::Item*, keys_per_probe> waiting;
  std::array<Hash128, keys_per_probe> hashes;
  std::size_t count = 0;
  const auto probe = [&] {
    std::array<bool, keys_per_probe> won;
    const double rate_before = filter_->error_rate();
    filter_->insert({hashes.data(), count}, won.data());
    for (std::size_t i = 0; i < count; ++i) decide(*waiting[i], won[i]);
    // For each new URL that got past a filter of rate p, p / (1 - p) did not.
    const double rate = std::min((rate_before + filter_->error_rate()) / 2, 0.999);
    const auto winners = std::count(won.begin(), won.begin() + count, true);
    stats.audit.expected += static_cast<double>(winners) * rate / (1 - rate);
    stats.audit.unchecked += count - winners;
    stats.audit.sample_share = share;
    count = 0;
  };

  for (Candidates::Item& item : candidates.items) {
    if (item.verdict != Verdict::accepted) continue;
    if (!sampled(item.fingerprint, below)) {
      waiting[count] = &item;
      hashes[count++] = filter_hash(item.fingerprint);
      if (count == keys_per_probe) probe();
      continue;
    }
    const Audit found = audit(item.fingerprint);
    decide(item, found != Audit::seen);
    if (found == Audit::false_positive) {
      ++stats.audit.caught;
      stats.audit.sampled += share < 1 ? 1 : 0;
      stats.audit.estimate += (1 - share) / share;
    }
  }
  if (count > 0) probe();
}

void SeenSet::insert(std::span<const Key> fingerprints, bool* is_new, const Pass& /*entered*/) {
  std::vector<Hash128> hashes(fingerprints.size());
  std::ranges::transform(fingerprints, hashes.begin(), filter_hash);
  filter_->insert(hashes, is_new);
}

bool SeenSet::filter_has(Key fingerprint) const {
  bool found = false;
  filter_->contains(std::array{filter_hash(fingerprint)}, &found);
  return found;
}

bool SeenSet::has(Key fingerprint) {
  if (!filter_has(fingerprint)) return false;
  if (!sampled(fingerprint, audited_below_)) return true;
  Stripe& stripe = stripe_of(fingerprint);
  const std::scoped_lock lock(stripe.mutex);
  return stripe.unwritten.contains(fingerprint) || store_.get(Table::urls, fingerprint);
}

std::vector<Candidates::Item*> SeenSet::unknown_among(Candidates& candidates) const {
  std::vector<Candidates::Item*> unknown;
  std::array<Hash128, keys_per_probe> hashes;
  std::array<bool, keys_per_probe> known;
  for (std::span rest(candidates.items); !rest.empty();) {
    const std::size_t count = std::min(rest.size(), keys_per_probe);
    for (std::size_t i = 0; i < count; ++i) hashes[i] = filter_hash(rest[i].fingerprint);
    filter_->contains({hashes.data(), count}, known.data());
    for (std::size_t i = 0; i < count; ++i) {
      if (!known[i] && rest[i].verdict == Verdict::accepted) unknown.push_back(&rest[i]);
    }
    rest = rest.subspan(count);
  }
  return unknown;
}

SeenSet::Audit SeenSet::audit(Key fingerprint) {
  Stripe& stripe = stripe_of(fingerprint);
  const std::scoped_lock lock(stripe.mutex);
  Key& confirmed = stripe.confirmed[(fingerprint.low >> 32) % stripe.confirmed.size()];
  if (confirmed == fingerprint) return Audit::seen;

  const std::array hash{filter_hash(fingerprint)};
  bool won = false;
  filter_->insert(hash, &won);
  const bool known = !won && (stripe.unwritten.contains(fingerprint) || store_.get(Table::urls, fingerprint));
  confirmed = fingerprint;
  if (known) return Audit::seen;
  if (!won) filter_->keep(hash);
  stripe.unwritten.insert(fingerprint);
  return won ? Audit::fresh : Audit::false_positive;
}

void SeenSet::stored(std::span<const Key> fingerprints) {
  const std::uint32_t below = audited_below_;
  for (const Key fingerprint : fingerprints) {
    if (!sampled(fingerprint, below)) continue;
    Stripe& stripe = stripe_of(fingerprint);
    const std::scoped_lock lock(stripe.mutex);
    stripe.unwritten.erase(fingerprint);
  }
}

}  // namespace seine
