#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "frontier/admission/rules.hpp"
#include "frontier/model/journal.hpp"
#include "frontier/queue/host_table.hpp"
#include "frontier/queue/url_queues.hpp"

namespace seine {

// Moves URLs from one state to the next. Each method changes the record, the queue and the statistics
// together, so the statistics balance between any two calls.
//
//   accept -> queued <-> in flight -> settle -> fetched, failed or dropped -> requeue -> queued
class UrlLifecycle {
 public:
  // What the coming commit holds beside its batch.
  struct Pending : JournalEntries {
    std::vector<Key> accepted;
    std::size_t skip_bytes = 0;
    std::size_t settled = 0;
  };

  UrlLifecycle(WriteBuffer&, Manifest&, HostTable&, UrlQueues&);

  void accept(Host&, UrlView, const Candidates::Item&, std::string_view via, Key via_fingerprint);

  // Keeps what is wanted of the candidates that were not accepted.
  void note_skips(const Candidates&, std::string_view via, Key via_fingerprint, SkipLog);

  // Of a page that the TrapDetector has seen.
  void note_set_aside(const Candidates&);
  std::optional<Refusal> set_aside_link(Key fingerprint) const;
  // The URL has been accepted after all. If a link to it was set aside, that now counts as a repeat.
  void drop_set_aside(Key fingerprint);

  void start(QueueEntry&, std::uint64_t lease);
  void stop(QueueEntry&);
  // These two take a held entry that is not in flight, and remove it from `held`.
  void settle(Host&, QueueEntry&, const Outcome&, Time now, Refund = Refund::none);
  // With no `wait` it stays held, and is next.
  void retry(Host&, QueueEntry&, const Outcome&, Duration wait, Time now);

  // Queues a settled URL again, and returns its host. Null if it is unknown or queued.
  Host* requeue(Key fingerprint, Revisit);
  // The same, but the entry is held at once, ahead of its host's queue.
  QueueEntry& requeue_held(Host&, Key fingerprint, UrlRecord, Revisit);
  // Gives a known URL new metadata, and so a new place, whether it is queued or settled. Returns the queue
  // that had it and the one that has it. Both are null if it is unknown or leased.
  std::array<Host*, 2> reschedule(UrlView, UrlMetadata);
  // A link leads to a known URL. If that is a shorter way than the known one, it takes its place.
  void shorten_way(Key fingerprint, std::uint32_t depth, Key via);
  // The pages whose depth has shrunk since their links were read, so that more of those may be in reach.
  std::deque<Key>& shallower_pages() { return shallower_pages_; }
  void note_archived(const ArchivePlace& place) { pending_.archived.push_back(place); }
  // The page whose link began the redirects that have led to the entry; empty if a seed began them.
  std::string page_before(const QueueEntry&) const;
  // Whether `target` is one of the `hops` URLs that redirected, in a row, to `from`, or is `from`.
  bool is_in_chain(Key target, Key from, std::uint32_t hops) const;
  std::optional<UrlRecord> record(Key fingerprint) const {
    return buffer_.read<UrlRecord>(Table::urls, fingerprint);
  }
  std::optional<UrlRecord> record(std::string_view url) const { return record(fingerprint_(url)); }
  // These two are for a URL that is settled. It has the problem until it is queued again.
  void note_stray_redirect(std::string_view seed, std::string_view target);
  void drop_stray_redirect(std::string_view seed);

  const Pending& pending() const { return pending_; }
  Pending take_pending() { return std::exchange(pending_, {}); }

 private:
  void unsettle(Host&, Key fingerprint, UrlRecord&);
  QueueEntry entry_for(UrlView, const UrlRecord&, Revisit) const;
  void note_seed_problem(UrlRecord&, SeedProblem);
  void drop_seed_problem(UrlRecord&);
  void report(std::string url, QueueEntry&, const Outcome&, bool will_retry, Time now);

  WriteBuffer& buffer_;
  Manifest& manifest_;
  HostTable& hosts_;
  UrlQueues& queues_;
  Fingerprinter fingerprint_;
  Pending pending_;
  std::deque<Key> shallower_pages_;
  QueueEntry scratch_;
};

}  // namespace seine
