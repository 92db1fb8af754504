// Every queue of a partition with its host, by the queue's key. Only some are in memory.
//
// Hosts with work wait in a backlog on disk, and become active when those before them cannot keep the
// fetchers busy. So memory, and the time that a restart takes, depend on the crawl's speed and not on
// its size. Active hosts stay in memory; the others are a cache.
//
// The places for active hosts are limited. When they are all taken by hosts that have to wait, the one that
// waits longest goes to sleep: only its key and its time stay in memory, and it then joins the backlog again.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>
#include <string_view>
#include <vector>

#include "frontier/model/fingerprint.hpp"
#include "frontier/model/manifest.hpp"
#include "frontier/model/options.hpp"
#include "frontier/queue/host.hpp"
#include "storage/write_buffer.hpp"

namespace seine {

// A Host stays where it is until `flush`, and beyond that while it is active or has leases.
class HostTable {
 public:
  HostTable(WriteBuffer&, Manifest&, const FrontierOptions&);

  // The hosts that were active at the last commit. Those that were sleeping sleep on.
  std::vector<Host*> restore_active(const Store&);

  Host* find(std::string_view name) { return find(fingerprint_(name)); }
  Host* find(Key);
  // Null if it is not in memory.
  Host* resident(Key) const;
  // `linked`: a new host counts towards its domain's limit.
  Host& find_or_add(std::string_view name, bool linked);
  // A host that is to get a request on behalf of another. One of another partition is kept in memory only.
  Host& find_or_add_target(UrlView);
  // Lists what `find_or_add` and `charge` would have to read for this name.
  void expect(std::string_view name, WriteBuffer::ReadAhead&) const;
  // The same for `find` alone.
  void expect_record(std::string_view name, WriteBuffer::ReadAhead&) const;
  // The first hosts of the backlog, as far as they can be had without a read. It lists what the others need
  // next, and puts null in their place.
  std::vector<const Host*> expect_backlog(std::size_t most, WriteBuffer::ReadAhead&);
  bool is_one_too_many(UrlView);
  // Call when its record changes.
  void touch(Host&);

  void set_state(Host&, HostState);
  // Takes the first host off the backlog, which has one, and leaves it idle.
  Host& take_next();
  // Makes the first host of the backlog active. Null if there is none, or no room for it.
  Host* activate_next();
  bool any_waiting() const { return manifest_.backlog.first != manifest_.backlog.end; }
  std::size_t active() const { return active_; }
  bool is_full() const { return active_ >= options_.limits.active_hosts; }

  void put_to_sleep(Host&, Time until);
  // Puts some of the hosts whose time has come in the backlog. The limit bounds how long the lock is held.
  void wake(Time now, std::size_t most = 500);
  // Brings the time of all to now, since what they waited for may have become shorter.
  void end_all_sleep();
  // No host wakes before this.
  Time next_wake() const { return sleeping_ == 0 ? never : wake_times_.front().first; }
  std::size_t sleeping() const { return sleeping_; }

  bool within_budget(const Host&) const;
  void charge(Host&, int pages, Refund left_out = Refund::none);

  std::size_t changed() const { return changed_.size(); }
  // Writes what has changed to the write buffer, and makes room in memory.
  void flush();

 private:
  Host& add(Key, HostRecord);
  void add_wake_time(Time, Key);
  void drop_wake_time(const Host&);
  Key domain_key(std::string_view authority) const;
  // Valid until the next call. Whoever changes it writes it to the write buffer.
  DomainRecord& domain(Key) const;

  WriteBuffer& buffer_;
  Manifest& manifest_;
  const FrontierOptions& options_;
  Fingerprinter fingerprint_;
  boost::unordered_flat_map<Key, std::unique_ptr<Host>> resident_;
  std::vector<Host*> changed_;
  mutable boost::unordered_flat_map<Key, DomainRecord> domains_;  // a cache: each lease is charged to one
  boost::unordered_flat_set<Key> crowded_domains_;                // found to be at their limit in this run
  std::size_t active_ = 0;
  std::size_t sleeping_ = 0;
  // One for each sleeping host, and stale ones of hosts that were woken early. A second one with the time
  // zero ends a host's sleep, however long that is.
  using WakeTime = std::pair<Time, Key>;
  std::vector<WakeTime> wake_times_;        // a heap, with the earliest first
  std::vector<WakeTime> stale_wake_times_;  // some of those, to be taken out together
};

}  // namespace seine
