#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "frontier/admission/rules.hpp"
#include "frontier/model/journal.hpp"
#include "frontier/model/page_history.hpp"
#include "frontier/queue/host_table.hpp"
#include "frontier/queue/revisits.hpp"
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

  UrlLifecycle(WriteBuffer&, Manifest&, HostTable&, UrlQueues&, Revisits&);

  // `may_move`: the record keeps all that `promote` needs.
  void accept(Host&, UrlView, const Candidates::Item&, std::string_view via, Key via_fingerprint,
              bool may_move);

  // Keeps what is wanted of the candidates that were not accepted.
  void note_skips(const Candidates&, std::string_view via, Key via_fingerprint, SkipLog);

  // Of a page that the TrapDetector has seen.
  void note_set_aside(const Candidates&);
  std::optional<Refusal> set_aside_link(Key fingerprint) const;
  // The URL has been accepted after all. If a link to it was set aside, that now counts as a repeat.
  void drop_set_aside(Key fingerprint);

  // For a URL that is stored by another way than `accept`.
  void note_accepted(Key fingerprint) { pending_.accepted.push_back(fingerprint); }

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
  // The held entry is a scheduled revisit. Returns the URL's own entry in its place, or null if the revisit
  // is not to be made. One that is `postponed` gets another time.
  QueueEntry* begin_revisit(Host&, QueueEntry&, bool postponed, Time now);
  // Moves a URL that waits for its first visit ahead, if this boost is higher than the one that it has.
  void promote(UrlView, Key fingerprint, std::int8_t boost);

  // A link leads to a known URL. If that is a shorter way than the known one, it takes its place.
  void shorten_way(Key fingerprint, std::uint32_t depth, Key via);
  // The pages whose depth has shrunk since their links were read, so that more of those may be in reach.
  std::deque<Key>& shallower_pages() { return shallower_pages_; }
  void note_archived(const ArchivePlace& place) { pending_.archived.push_back(place); }
  void count_resource(const Outcome&);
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
  void note_visit(UrlRecord&, const std::optional<EarlierVisit>&, const Outcome&);
  QueueEntry entry_for(UrlView, const UrlRecord&, Revisit) const;
  void note_seed_problem(UrlRecord&, SeedProblem);
  void drop_seed_problem(UrlRecord&);
  void report(std::string url, QueueEntry&, const Outcome&, bool will_retry, Time now);

  WriteBuffer& buffer_;
  Manifest& manifest_;
  HostTable& hosts_;
  UrlQueues& queues_;
  Revisits& revisits_;
  Fingerprinter fingerprint_;
  Pending pending_;
  std::deque<Key> shallower_pages_;
  QueueEntry scratch_;
};

}  // namespace seine
