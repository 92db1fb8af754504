// What one partition keeps in memory, and the steps that all work on it is made of.
//
// 1. Rules and filter run outside the lock. What they accept joins the open batch under the lock,
//    in one step with the page it came from and with the change to the statistics.
// 2. So every commit holds whole pages, and balanced statistics.
// 3. A saved filter counts only from the commit that names it, and that commit holds every URL in it.
// 4. A change that throws may be half made. The failure is recorded before the lock or the admission's pass
//    is given up, and from then on every change and every commit throws it.
#pragma once

#include <mutex>

#include "base/failure_latch.hpp"
#include "frontier/admission/filter_files.hpp"
#include "frontier/admission/importance.hpp"
#include "frontier/admission/seen_set.hpp"
#include "frontier/model/journal.hpp"
#include "frontier/partition/outbox.hpp"
#include "frontier/scheduler/client_queues.hpp"
#include "frontier/scheduler/scheduler.hpp"

namespace seine {

// How urgently the open batch needs a commit.
enum class BatchFill { none, some, enough, full };

enum class FilterStart { as_saved, rebuilt };

// The crawl began with another scope, so it has not kept the prefixes of its seeds.
struct PrefixScopeUnavailable : std::invalid_argument {
  PrefixScopeUnavailable()
      : std::invalid_argument(
            "the scope cannot change to prefix, because this crawl began with another scope") {}
};

struct PartitionState {
  PartitionState(Store&, const Clock&, FrontierOptions, Journal*, FilterStart);

  template <class Work>
  auto locked(const Work& work) {
    const std::scoped_lock lock(mutex);
    failure.rethrow();
    return failure.guard(work);
  }
  // Passes the candidates through the filter, and then runs `enqueue_them` under the lock.
  template <class Work>
  void admit(Candidates& candidates, const Work& enqueue_them) {
    const auto pass = failure.guard([&] { return seen.enter(candidates.items.size()); });
    failure.guard([&] { seen.admit(candidates, pass); });
    locked(enqueue_them);
  }
  // Runs `expect` under the lock, and reads what it lists into the cache without the lock.
  void read_ahead(const std::function<void(WriteBuffer::ReadAhead&)>& expect);
  Candidates judge_links(const Referrer&, const LinkList&) const;
  // Brings forward the revisits of those links that their sitemap says have changed.
  void note_modified(const Candidates&);

  // The caller of these locks.
  void enqueue(Candidates&, std::string_view via, SkipLog);
  bool requeue(Key fingerprint, Revisit);
  void revisit_with_cookie(const Candidates::Item& link, Key from, std::uint32_t hops);
  // The host may have a private address.
  void trust(std::string_view host);
  BatchFill batch_fill() const;
  SeenSetStats seen_set_stats() const;

  Store& store;
  const Clock& clock;
  Journal* const journal;  // may be null
  const FrontierOptions options;
  FailureLatch failure;

  std::mutex mutex;  // guards this block, but for the fingerprinter and the rules
  Manifest manifest;
  const Fingerprinter fingerprinter;
  const std::unique_ptr<Rules> own_rules;  // null if the slot has them
  Rules& rules;
  bool manifest_changed = false;
  std::uint64_t commits_sealed = 0;  // in this run
  std::uint64_t commits_made = 0;
  std::uint64_t unsaved_keys = 0;  // in the log, and in no saved filter
  bool filter_rebuilt = false;
  WriteBuffer buffer;
  HostTable hosts;
  UrlQueues queues;
  Revisits revisits;
  UrlLifecycle lifecycle;
  Scheduler scheduler;
  Importance importance;
  std::optional<ClientQueues> client_queues;  // then the scheduler has nothing to do
  Outbox outbox;

  const Rules::Checks checks;
  SeenSet seen;

  std::mutex saving;      // taken before `committing`
  std::mutex committing;  // taken before `mutex`

 private:
  std::unique_ptr<detail::FreezingFilter> open_filter(FilterStart);
};

}  // namespace seine
