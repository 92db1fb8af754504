// The one record that every commit replaces. The order of `fields` is the format: add at the end only.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "frontier/model/records.hpp"
#include "frontier/stats/skip_examples.hpp"
#include "frontier/stats/stats.hpp"
#include "storage/store.hpp"

namespace seine {

constexpr std::uint32_t crawl_format_version = 4;
constexpr std::size_t most_seed_problems = 10;  // that are kept, to be shown

struct FilterSettings {
  std::uint64_t capacity = 1'000'000;
  double error_rate = 1e-6;
  std::uint64_t memory_limit = 0;  // bytes; 0 for none

  bool operator==(const FilterSettings&) const = default;
  void fields(auto& io) { io(capacity, error_rate, memory_limit); }
};

// How to get the filter back: load file number `file`, then replay the log from `log_start`.
struct FilterCheckpoint {
  FilterSettings settings;
  std::uint64_t file = 0;  // 0: none was saved yet
  std::uint64_t log_start = 0;
  std::uint64_t log_end = 0;

  void fields(auto& io) { io(settings, file, log_start, log_end); }
};

// Hosts wait their turn under the tickets from `first` up to `end`.
struct BacklogRange {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  void fields(auto& io) { io(first, end); }
};

// Pages that one host, or one registered domain, may have. 0 for no limit.
struct SiteBudgets {
  std::uint64_t per_host = 0;
  std::uint64_t per_domain = 0;

  bool operator==(const SiteBudgets&) const = default;
  void fields(auto& io) { io(per_host, per_domain); }
};

struct StoredLayerStats {
  std::uint64_t keys = 0;
  std::uint64_t capacity = 0;
  std::uint64_t bytes = 0;
  double fill = 0;
  bool frozen = false;

  void fields(auto& io) { io(keys, capacity, bytes, fill, frozen); }
};

// Whether the pages that were fetched may have links that the rules have come to allow since.
enum class Rescan : std::uint8_t {
  none,
  archived,  // those in the archive are to be scanned again
  all,       // and the others are to be fetched again
};

// Between two visits of a URL in a continuous crawl.
struct RevisitBounds {
  Duration least{};  // zero: the crawl is not continuous
  Duration most{};

  bool is_set() const { return least > Duration(); }
  bool operator==(const RevisitBounds&) const = default;
  void fields(auto& io) { io(least, most); }
};

// The URLs of all hosts that wait for their next visit. An entry's target is the whole URL.
struct RevisitSchedule : QueueRecord {
  RevisitBounds bounds;  // within which every settled URL is scheduled, if they are set

  void fields(auto& io) { io(lanes, queued, bounds); }
};

// Of a crawl whose clients choose the queues.
struct ClientQueueTotals {
  bool in_use = false;
  std::uint64_t queues = 0;       // that hold a URL
  std::uint64_t active = 0;       // that hold an unfinished one
  std::optional<Duration> delay;  // of the queues that have none of their own

  void fields(auto& io) { io(in_use, queues, active, delay); }
};

struct Manifest {
  std::uint32_t version = crawl_format_version;
  std::uint64_t seed = 0;  // of every hash in this crawl
  bool stopped_cleanly = true;
  Time last_recovery;  // when a run last found that the one before had crashed
  Stats stats;
  FilterCheckpoint filter;
  BacklogRange backlog;
  std::uint64_t hosts = 0;
  std::uint64_t scope_chunks = 0;
  bool has_seeds_without_prefix = false;
  SiteBudgets budgets;
  std::vector<std::string> probe_origins;  // the origins that answered last
  std::vector<SeedProblem> seed_problems;  // the first few
  std::vector<Key> seed_lists;             // digests of those taken whole
  std::string journal_mark;                // how much of the crawl log and the archive this commit covers
  std::vector<SkippedLink> skip_examples;  // a few of each reason, the newest last
  bool unused = false;
  bool rules_have_changed = false;  // so a link that was kept out may now look as if it never was
  // Only in a cluster.
  std::uint64_t next_batch = 0;          // of the outbox
  std::vector<StoredLayerStats> layers;  // of the filter, for the other nodes' dashboards

  // What was counted and later taken out of the statistics, as when a URL is queued again. With it they make
  // counters that never go down. A count here may wrap around, to stand for less than zero.
  Stats withdrawn;
  Rescan rescan = Rescan::none;
  bool depths_may_shrink = false;  // wider rules may lead to a known URL by a shorter way
  std::uint64_t seed_problem_count = 0;
  std::vector<SetAside> set_aside;  // the first few families
  RevisitSchedule revisits;
  ClientQueueTotals client_queues;
  std::uint64_t paused_hosts = 0;

  std::uint64_t hosts_in_use() const { return client_queues.in_use ? client_queues.queues : hosts; }

  void fields(auto& io) {
    io(version, seed, stopped_cleanly, last_recovery, stats, filter, backlog, hosts, scope_chunks,
       has_seeds_without_prefix, budgets, probe_origins, seed_problems, seed_lists, journal_mark,
       skip_examples, unused, rules_have_changed, next_batch, layers, withdrawn, rescan, depths_may_shrink,
       seed_problem_count, set_aside, revisits, client_queues, paused_hosts);
  }
};

// Throws for one from a later release.
Manifest decode_manifest(std::string_view bytes);
// Nothing for a store without a commit.
std::optional<Manifest> read_manifest(const Store&);

}  // namespace seine
