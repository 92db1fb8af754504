// Has this URL been accepted before? The filter answers, and for a share of the URLs the store checks.
//
// 1. Of all offers of one URL, at most one is accepted: by the filter's own rule, or, for an audited
//    URL, because filter and store are asked together under the lock of its stripe.
// 2. An accepted, audited URL is in its stripe's `unwritten` until it is in the store. Otherwise a
//    repeat would pass for a false positive.
// 3. At the filter's memory limit every URL is audited. The change waits for the admissions that kept no
//    such note, and then for their commit.
// 4. The filter keeps every accepted URL, also one that it had taken for seen. A freeze ends such mistakes,
//    and the URL would then pass for new.
#pragma once

#include <array>
#include <atomic>
#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>
#include <mutex>
#include <span>

#include "filters/src/freezing_filter.hpp"
#include "frontier/admission/rules.hpp"
#include "frontier/model/notice.hpp"
#include "storage/store.hpp"

namespace seine {

class SeenSet {
 public:
  using Pass = detail::Gate::Pass;

  // `store_all` commits what has been admitted. It is called at the memory limit, and if the filter has lost
  // its file of fingerprints.
  SeenSet(std::unique_ptr<detail::FreezingFilter>, const Store&, double audit_share, Notify,
          std::function<void()> store_all);

  // Begins an admission of so many candidates. Keep the pass until the accepted ones are in the open batch,
  // or it is certain that nothing more is committed.
  [[nodiscard]] Pass enter(std::size_t keys);
  // Turns each candidate that has passed the rules into accepted or seen. Both are safe from any thread.
  void admit(Candidates&, const Pass&);

  // For a caller that looks in the store itself, under a lock of its own. Sets whether each key is surely
  // new. It has to `keep` any other that it then accepts.
  void insert(std::span<const Key> fingerprints, bool* is_new, const Pass&);
  void keep(Key fingerprint, const Pass&) { filter_->keep(std::array{filter_hash(fingerprint)}); }

  // These two change nothing. The first is as sure as `admit`, and the second asks the filter alone.
  bool has(Key fingerprint);
  std::vector<Candidates::Item*> unknown_among(Candidates&) const;

  // Call with the accepted fingerprints of each commit, once it is made.
  void stored(std::span<const Key> fingerprints);
  // Returns once all that is in the filter by now is in a batch too.
  void wait_for_admissions() { gate_.drain(); }

  static bool is_audited(Key fingerprint, double share) { return sampled(fingerprint, audit_bound(share)); }

  // Both may take long, and hold up admissions only past the memory limit. The caller has no pass and no
  // lock.
  void freeze_if_due() { filter_->do_work(stored_urls_); }
  void save(const std::filesystem::path& path) { filter_->save(path, stored_urls_); }

  const detail::FreezingFilter& filter() const { return *filter_; }
  // Asks the filter alone.
  bool filter_has(Key fingerprint) const;
  double audit_share() const { return static_cast<double>(audited_below_) / audit_range; }
  bool at_memory_limit() const { return at_memory_limit_ || filter_->room() == 0; }

 private:
  static constexpr std::uint32_t audit_range = 1 << 16;

  struct alignas(64) Stripe {
    std::mutex mutex;
    boost::unordered_flat_set<Key> unwritten;
    std::array<Key, 256> confirmed{};  // spares the store a read for a site's most repeated links
  };
  enum class Audit { seen, fresh, false_positive };

  // The filter's positions do not depend on these bits, so the audited URLs are a fair sample.
  static bool sampled(Key fingerprint, std::uint32_t below) { return fingerprint.high % audit_range < below; }
  static std::uint32_t audit_bound(double share);
  Stripe& stripe_of(Key fingerprint) { return stripes_[fingerprint.low % stripes_.size()]; }

  Audit audit(Key fingerprint);

  const std::unique_ptr<detail::FreezingFilter> filter_;
  const Store& store_;
  const Notify notify_;
  const std::function<void()> store_all_;
  const detail::KeySource stored_urls_;
  std::atomic<std::uint32_t> audited_below_;
  std::atomic<bool> at_memory_limit_ = false;
  std::mutex changing_;
  detail::Gate gate_;
  std::vector<Stripe> stripes_ = std::vector<Stripe>(64);
};

}  // namespace seine
