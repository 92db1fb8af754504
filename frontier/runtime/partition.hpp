// The frontier of one set of hosts: its store, its filter and its statistics. It starts no thread, reads
// the time from its clock, and writes only when `commit` or `save_filter` is called.
//
// 1. Rules and filter run outside the lock. What they accept joins the open batch under the lock,
//    in one step with the page it came from and with the change to the statistics.
// 2. So every commit holds whole pages, and balanced statistics.
// 3. A saved filter counts only from the commit that names it, and that commit holds every URL in it.
//
// 4. A change that throws may be half made. The failure is recorded before the lock or the admission's pass
//    is given up, and from then on every change and every commit throws it.
//
// Any thread may call any method. After a failure, opening the store again is the way to carry on.
#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "frontier/admission/filter_files.hpp"
#include "frontier/admission/rules.hpp"
#include "frontier/admission/seen_set.hpp"
#include "frontier/cluster/outbox.hpp"
#include "frontier/model/journal.hpp"
#include "frontier/runtime/explanation.hpp"
#include "frontier/scheduler/scheduler.hpp"
#include "frontier/stats/progress.hpp"

namespace seine {

// How urgently the open batch needs a commit.
enum class BatchFill { none, some, enough, full };

class Partition {
 public:
  enum class Start { as_saved, rebuilding_the_filter };

  // Carries on from the store's last commit. `journal` may be null.
  // Throws std::invalid_argument for options that are wrong, or that this crawl cannot change to.
  Partition(Store&, const Clock&, FrontierOptions, Journal* journal, Start = Start::as_saved);

  // Adds seeds, and returns what became of each. There is metadata for each, or for none.
  std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource,
                             std::span<const UrlMetadata> = {});
  // A lease that is not completed within `lifetime` makes its URL available again.
  // None is given while the backlog is full.
  Leases lease(std::size_t most, std::optional<Duration> lifetime = {});
  // False, and nothing happens, if the lease has expired or was completed before.
  bool complete(const Lease&, const Outcome&, const LinkList&);

  // For a client that keeps only a lease's id. Nothing if it is not out any more.
  std::optional<Lease> find_lease(std::uint64_t id) const;

  // Optional, between the two: the transfer has ended, so the host need not wait for the page's scan.
  // The outcome's status, size, address and timing must be final.
  void release(const Lease&, const Outcome&);

  // Queues a settled URL again. Returns the state it had; nothing if it was never accepted.
  std::optional<UrlState> forget(std::string_view canonical_url);
  // The same for every committed URL that `chosen` picks, unless it is now excluded or blocklisted. Commits
  // as it goes. Returns how many.
  std::uint64_t requeue_if(const std::function<bool(const UrlRecord&)>& chosen, Revisit);

  // A seed that redirected out of scope is not fetched again. This follows those that the scope now covers.
  void offer_stray_redirects();

  // Leases for fetches that an earlier run has made, to be completed with their stored answers. Nothing if
  // the store knows of this fetch or a later one, or if nothing tells how the URL was found.
  std::optional<Lease> lease_past_page(const PastFetch&);
  // `origin_url` is that of the robots.txt which was first asked for, and may have redirected to the fetch's.
  std::optional<Lease> lease_past_robots(UrlView origin_url, const PastFetch&);
  // The stored answer cannot be read after all, so the URL stays queued.
  void give_back(const Lease& past);
  // Queues the URL of a logged fetch, unless it is known.
  void accept_past_url(const PastFetch&);
  bool has_url(std::string_view canonical_url) const;
  // As if the user had named the host, so that it may have a private address.
  void trust_host(UrlView);

  // Gives the links of a fetched page from the archive. False if that does not have the page.
  using LinkReader = std::function<bool(const UrlRecord&, LinkList&)>;
  struct Rescanned {
    std::uint64_t pages = 0;     // that were read
    std::uint64_t accepted = 0;  // new URLs
    std::uint64_t requeued = 0;  // pages that have to be fetched again for their links
    std::uint64_t left_out = 0;  // pages that were neither
  };
  // Whether fetched pages may have links that the rules have come to allow since.
  bool needs_rescan() const;
  // Offers the links of all those pages that `has_links` picks, before the run takes a lease. The statistics
  // of links then are those of a crawl that had these rules from its start.
  Rescanned rescan(const std::function<bool(const UrlRecord&)>& has_links, const LinkReader&);
  // During a run: the same for the pages to which it has since found a shorter way.
  // Both are for one thread at a time.
  void rescan_shallower_pages(const std::function<bool(const UrlRecord&)>& has_links, const LinkReader&);

  // In a cluster: takes one entry of the inbox, which the next commit then erases.
  void receive(Key inbox_entry, const std::vector<LinkMessage>&);
  // These batches have arrived for good.
  void drop_from_outbox(std::span<const std::uint64_t> batches);

  // Lets a run skip a long list that an earlier one has offered whole.
  bool has_seed_list(Key digest) const;
  void note_seed_list(Key digest);
  // Whether a seed of any run has the URL's host, with or without "www.". An https seed stands for no http
  // URL.
  bool has_seed_at(UrlView url) const { return rules_.has_seed_at(url); }

  Progress progress() const;
  // `name` is a canonical URL's authority. Nothing for a host that has had no URL.
  std::optional<HostReport> report_host(std::string_view name) const;
  // Every committed host, in no order. It holds the lock only for one active host at a time.
  void scan_hosts(const std::function<void(const HostReport&)>& visit) const;
  Explanation explain(std::string_view absolute_url) const;

  BatchFill batch_fill() const;
  bool filter_needs_saving() const;

  // Makes all that has happened durable.
  void commit();
  // The same, even if nothing has changed but the journal's mark.
  void commit_mark();
  // For long work in one call, which would otherwise gather all its changes in memory.
  void commit_if_full();
  // The same in steps, for whoever commits many partitions together: sync the journal, write the batch and
  // the manifest to the store, and call `finish`. Without that call nothing more is committed.
  class Commit {
   public:
    ~Commit();
    void finish();

    const Batch* batch = nullptr;
    Manifest manifest;
    UrlLifecycle::Pending pending;

   private:
    friend Partition;
    Partition* partition_ = nullptr;  // until it is finished
    std::unique_lock<std::mutex> one_at_a_time_;
    std::optional<MessageBatch> mail_;
  };
  // Null if nothing has changed.
  std::unique_ptr<Commit> begin_commit();
  // Returns once every URL that has made another one "seen" is in a batch, so that a commit will hold it.
  void wait_for_admissions() { seen_.wait_for_admissions(); }
  // Shortens the log that a restart replays. Slow for a large filter, and holds up nothing else.
  void save_filter();
  // Takes back the leases that are out.
  void stop();
  // Stops and commits, so that the next run need not wait or replay.
  void close();

 private:
  template <class Work>
  auto or_fail(const Work& work) const {
    try {
      return work();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      throw;
    }
  }
  template <class Work>
  auto locked(const Work& work) const {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    try {
      return work();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }
  // Passes the candidates through the filter, and then runs `enqueue_them` under the lock.
  template <class Work>
  void admit(Candidates& candidates, const Work& enqueue_them) {
    const auto pass = or_fail([&] { return seen_.enter(candidates.items.size()); });
    or_fail([&] { seen_.admit(candidates, pass); });
    locked(enqueue_them);
  }

  // partition.cpp
  void enqueue(const Candidates&, std::string_view via, SkipLog);
  bool requeue(Key fingerprint, Revisit);
  void trust_seeds(const Candidates&, SeedSource);
  void trust(std::string_view host);
  void reset_failures_of(const Candidates& seeds);
  void note_wider_scope();
  void expect_shorter_ways();
  void reconsider_as_seeds(const Candidates&);
  void keep_sitemaps(const Lease&, const LinkList&);
  void follow_up_redirect(const Lease&, const Outcome&, const Candidates&);
  void revisit_with_cookie(const Candidates::Item&, Key from, std::uint32_t hops);
  Candidates judge_links(const Referrer&, const LinkList&) const;
  void note_seed_redirect(const Lease&, const Outcome&);

  // partition_mail.cpp
  void expect_hosts(const std::vector<LinkMessage>&);
  void receive_links(const LinkMessage&);

  // partition_commits.cpp
  ScalableBloom open_filter(Start);
  void reopen_hosts_over_budget();
  BatchFill batch_fill_locked() const;
  std::unique_ptr<Commit> seal();

  // partition_rule_changes.cpp; only for the constructor, so they need no lock
  void adopt_rules();
  void offer_cut_links(const RuleSettings& before);
  void requeue_refused_urls(const RuleSettings& before, const RuleSettings& now);

  // partition_rescan.cpp
  LinkStats offer_again(const Referrer&, const LinkList&);
  void rescan_page(Key, bool or_requeue, const LinkReader&, LinkStats& recount, Rescanned&);
  void replace_link_stats(LinkStats recount, std::uint64_t accepted_links);

  // partition_reports.cpp
  SeenSetStats seen_set_stats() const;
  void explain_wait(Explanation& queued) const;

  Store& store_;
  const Clock& clock_;
  Journal* journal_;
  const FrontierOptions options_;

  mutable std::mutex mutex_;  // guards this block
  mutable std::exception_ptr failure_;
  Manifest manifest_;
  bool manifest_changed_ = false;
  std::uint64_t unsaved_keys_ = 0;  // in the log, and in no saved filter
  bool filter_rebuilt_ = false;
  WriteBuffer buffer_;
  HostTable hosts_;
  HostQueues queues_;
  UrlLifecycle lifecycle_;
  Scheduler scheduler_;
  Outbox outbox_;

  const Fingerprinter fingerprint_;
  const std::unique_ptr<Rules> own_rules_;  // in a cluster they are the node's
  Rules& rules_;
  const Rules::Checks checks_;
  SeenSet seen_;

  std::mutex saving_;      // taken before `committing_`
  std::mutex committing_;  // taken before `mutex_`
};

}  // namespace seine
