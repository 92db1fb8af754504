// A filter that grows in little more memory than a static one. New keys go into a live Bloom layer, and
// their hashes to a file. A freeze moves the keys of the full live layers into the frozen layer.
//
// A call takes a pass, loads `first`, asks the frozen layer, and then goes through the live layers from
// `first` on as probe.hpp describes. It queues the keys that it has won before it gives up the pass.
//
// A freeze of the layers below `end`, of which a later one exists:
//
// 1. It drains the gate. No call can claim a key in those layers any more, and all their winners are queued.
// 2. It writes the queue to the file.
// 3. It replaces each shard by one that has the new keys too. A shard with room is copied with them, and a
//    full one is built anew from the file. So a shard's successor has every key that was won.
// 4. It sets `first` to `end`.
// 5. It drains the gate again, and frees what it has replaced.
//
// One winner. Suppose that A has won a key in layer x. A call that loads `first` <= x asks x, which its pass
// keeps alive, and the proof in probe.hpp applies as if nothing were frozen. A call that loads `first` > x
// comes after step 4, and so reads a shard of step 3 or a later one. It finds the key and wins nothing.
//
// The bound. The shards' mean stays under the frozen layer's share of the rate, and the live layers under
// theirs.
//
// Calls wait for none of this. A suspended call holds up only the freeze.
#pragma once

#include "fingerprint_file.hpp"
#include "freeze_plan.hpp"
#include "gate.hpp"
#include "key_queue.hpp"
#include "vector_path.hpp"

namespace seine::detail {

class FreezingFilter {
 public:
  // What `save` wrote.
  struct Saved {
    // Throws BadFilterFile, also if the layer was made with other options.
    static Saved load(const std::filesystem::path&, const FilterOptions&);

    Tables shards;
    std::uint64_t mark = 0;
  };

  // Both have the same number of shards.
  // The runs of `file` that `saved` lacks count only from the first freeze. If the file lacks runs that
  // `saved` has, it is emptied, and the first freeze that needs it fills it from its source.
  FreezingFilter(const FilterOptions&, FingerprintFile file, std::optional<Saved> saved,
                 const VectorPath& = vector_paths().back());

  // These are lock-free, and as Filter's. A key that is mistaken for a repeat is not kept.
  void insert(std::span<const Hash128> keys, bool* results);
  void contains(std::span<const Hash128> keys, bool* results) const;
  // Keeps the keys whether they seem new or not, and makes no winner.
  void keep(std::span<const Hash128> keys);

  std::uint64_t keys() const { return keys_.load(std::memory_order_relaxed); }
  std::uint64_t room() const;
  double error_rate() const;
  // The frozen layer, if it has keys, and then the live ones. Their bytes are all that the filter holds.
  std::vector<LayerStats> layer_stats() const;
  bool has_work() const;
  bool is_over_memory_limit() const;

  // The rest take turns, and the caller must be in no other call. After a failure, they may be called again.
  //
  // `source` hands out every key that was won or kept so far. It is called only if the file is incomplete
  // or damaged. Without one, that is a BadFilterFile.

  // Writes the queue and freezes the full layers, as far as that is due.
  void do_work(const KeySource& source);
  // Freezes every key so far, and those of `more`.
  void freeze_all(const KeySource& source, const KeySource& more = {});
  // Freezes every key so far, syncs the file, and writes the frozen layer as a static filter.
  void save(const std::filesystem::path&, const KeySource& source);
  // Makes every key so far last. Those that are too few for a run go to `journal`.
  void sync(FingerprintFile& journal);

 private:
  static constexpr std::size_t group_size = 256;

  void insert_group(std::span<const Hash128> keys, bool* results);
  bool is_run_due() const { return queue_.size() >= plan_.run_keys(keys()); }

  // The caller of these holds `working_`.
  void write_queue();
  void import_keys(const KeySource& source, bool are_frozen);
  bool needs_whole_file() const;
  void freeze_full_layers(const KeySource& source);
  // These three return the mark of the runs that the frozen layer has now, or 0 if the file lacks some of its
  // keys.
  std::uint64_t freeze_every_layer(const KeySource& source);
  std::uint64_t freeze(std::size_t end, const KeySource& source);
  std::uint64_t freeze_runs(const KeySource& source);
  std::unique_ptr<Table> next_shard(std::size_t index, std::span<const FingerprintFile::Run> runs,
                                    bool may_overfill, std::vector<ShardKey>& keys) const;

  const FilterOptions options_;
  const VectorPath path_;
  const FreezePlan plan_;
  std::atomic<std::uint64_t> keys_ = 0;
  Shards frozen_;
  Layers live_;
  KeyQueue queue_;
  mutable Gate gate_;

  std::mutex working_;  // guards this block
  FingerprintFile file_;
  std::vector<FingerprintFile::Run> unfrozen_;
  enum class Missing { nothing, frozen_keys, any_keys } missing_from_file_ = Missing::nothing;
  std::uint64_t journal_mark_ = 0;  // of the file, when the journal was begun
  std::size_t journaled_ = 0;       // of the keys that the queue has collected since
};

}  // namespace seine::detail
