// The named filters, and what makes them last.
//
// 1. A change is made in memory and noted in the open batch, under one lock. `seal` hands the batch to the
//    log. Whoever has read or changed anything under the lock may tell a client only once the batch that
//    `seal` returned is durable.
// 2. The catalog names a snapshot of each filter, and the batch at which it was taken. A restart loads
//    those, and replays each filter's later batches.
// 3. A Bloom filter is saved while it takes items, since replaying one that it has does no harm. A cuckoo
//    filter would count it twice, and is frozen meanwhile.
// 4. A catalog is written only when all that its snapshots hold is durable in the log as well, so that no
//    half of a transaction survives in a snapshot.
// 5. If another program takes away or changes a file that a restart needs, the log fails. Nothing in the
//    folder is written or removed after that, since it may be a copy that someone has put back.
#pragma once

#include <array>
#include <map>

#include "base/folder_lock.hpp"
#include "server/resp/change_log.hpp"
#include "server/resp/filter_report.hpp"
#include "server/resp/limits.hpp"
#include "server/resp/named_filter.hpp"

namespace seine::resp {

// A command is refused, and has changed nothing. The text is its reply.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class FilterStore {
 public:
  using Warn = std::function<void(const std::string&)>;
  using Names = std::map<std::string, NamedFilter*, std::less<>>;

  // Opens or creates the folder. Any thread may call `progress` when `durable` has changed or a filter
  // is no longer frozen, and `warn` for a snapshot that failed and will be tried again.
  FilterStore(const std::filesystem::path& folder, StoreLimits, std::function<void()> progress, Warn warn);
  ~FilterStore();

  // Any thread may call these five, without the lock. They throw if the log cannot be written.
  Batch durable() const { return log_->durable(); }
  void wait_for(Batch batch) { log_->wait_for(batch); }
  // Returns once its counts are durable, so that no crash takes back a figure that has been shown.
  StoreReport report();
  // Looks at every file that a restart needs. The store does so by itself several times a second.
  void check_files();
  // Replaces the log by snapshots. The store does so by itself when the log is long.
  void compact();

  // All below need this.
  [[nodiscard]] std::unique_lock<std::mutex> lock() const { return std::unique_lock(mutex_); }

  const Names& names(std::uint32_t database) const { return names_.at(database); }
  NamedFilter* find(std::uint32_t database, std::string_view name) const;
  FilterReport report(const NamedFilter&) const;
  bool is_frozen(const NamedFilter* filter) const { return filter != nullptr && filter == frozen_; }
  bool is_any_frozen() const { return frozen_ != nullptr; }

  // These three throw Refusal. The name must be free, and the filter not frozen.
  NamedFilter& create(FilterRecord);
  // The outcomes last until the next call.
  std::span<const Outcome> add(NamedFilter&, std::span<const std::string_view> items, Adding);
  bool erase(NamedFilter&, std::string_view item);
  void drop(NamedFilter&);
  Batch seal(Writer = Writer::log_thread);

  const StoreLimits& limits() const { return limits_; }
  std::uint64_t memory() const { return memory_; }
  std::uint64_t syncs() const { return log_->syncs(); }
  std::string memory_refusal() const;

 private:
  NamedFilter& enter(std::shared_ptr<NamedFilter>);
  void remove(NamedFilter&);
  void add_hashes(NamedFilter&, Adding, std::uint64_t spare);
  void require_disk() const;

  Change& note(Change::Kind, NamedFilter&);
  void log_skip_counts();
  void close_change();
  void replay(Batch, const Change&);

  // In filter_store_snapshots.cpp.
  void maintain();
  void check_watched();
  void watch_and_remove_files();
  std::uint64_t check_free_space();
  bool is_worth_compacting(std::uint64_t free_space) const;
  std::optional<FilterRecord> save(std::uint64_t id);

  const std::filesystem::path folder_;
  const StoreLimits limits_;
  const std::function<void()> progress_;
  const Warn warn_;
  const FolderLock folder_lock_;

  std::mutex compacting_;  // taken before `mutex_`, and guards the catalog
  Catalog catalog_;

  std::mutex watching_;               // taken between the two, and held while the set of files changes
  std::vector<WatchedFile> watched_;  // all but the open log

  mutable std::mutex mutex_;  // guards this block
  std::map<std::uint64_t, std::shared_ptr<NamedFilter>> filters_;
  std::array<Names, database_count> names_;
  std::uint64_t next_id_;
  std::uint64_t memory_ = 0;
  const NamedFilter* frozen_ = nullptr;
  Change change_;      // the open batch's last, which like changes extend
  std::string batch_;  // those before it
  std::vector<Hash128> hashes_;
  std::vector<Outcome> outcomes_;
  std::uint64_t log_bytes_replaced_ = 0;
  std::uint64_t dropped_bytes_ = 0;  // of snapshots that the catalog still names
  std::condition_variable closed_;

  std::atomic<bool> closing_ = false;
  std::atomic<bool> disk_low_ = false;
  std::unique_ptr<ChangeLog> log_;
  std::thread maintainer_;
};

}  // namespace seine::resp
