// Batches. A key passes three stages, some keys apart, so that memory has answered by the time it is read:
//
//   fetch   hash the key, and prefetch its first block in every older layer
//   sift    test those blocks, which rules out nearly every layer that lacks the key, and prefetch the
//           other blocks of the one layer that is left or else of the newest
//   decide  confirm a match, or claim the key
//
// A key's answer from the older layers may be some nanoseconds old, which the handover allows for. The
// newest layer is read in the last stage, so a repeat within the batch is seen.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "probe.hpp"

namespace seine::detail {

template <class Path>
class Pipeline {
 public:
  template <class Key>
  static void insert(Layers& layers, std::uint64_t seed, std::span<const Key> keys, bool* results) {
    for (std::size_t done = 0; done < keys.size();) {
      const auto run = keys.subspan(done, std::min(longest_run, keys.size() - done));
      const std::size_t decided = insert_run(layers, seed, run, results + done);
      done += decided;
      // A run ends early when it is out of places. The single insert grows the filter if it must.
      if (decided < run.size()) {
        results[done] = Probe<Path>::insert(layers, hash_of(keys[done], seed));
        ++done;
      }
    }
  }

  template <class Key>
  static void contains(const Layers& layers, std::uint64_t seed, std::span<const Key> keys, bool* results) {
    Pipeline pipeline(layers);
    pipeline.run(seed, keys, [&](std::size_t i, const Entry& entry) {
      results[i] = pipeline.in_older_layer(entry) || Probe<Path>::in_layer(pipeline.newest_, entry.key);
      return true;
    });
  }

 private:
  // The counts of a layer lag by at most this many keys for each thread.
  static constexpr std::size_t longest_run = 1024;
  static constexpr std::size_t lag = 16;

  struct Entry {
    Hash128 key;
    std::uint64_t candidates;  // bit i: older layer i has the key's first block
  };
  struct FirstPart {
    const Word* words;
    std::uint64_t blocks;
  };

  explicit Pipeline(const Layers& layers)
      : layers_(layers), older_(layers.count() - 1), newest_(layers[older_]) {
    for (std::size_t i = 0; i < older_; ++i) first_parts_[i] = {layers[i].words, layers[i].blocks};
  }

  template <class Key>
  static std::size_t insert_run(Layers& layers, std::uint64_t seed, std::span<const Key> keys,
                                bool* results) {
    Pipeline pipeline(layers);
    const std::size_t count = pipeline.older_ + 1;
    Reservation reservation(pipeline.newest_, keys.size());
    return pipeline.run(seed, keys, [&](std::size_t i, const Entry& entry) {
      if (pipeline.in_older_layer(entry)) {
        results[i] = false;
      } else if (reservation.empty()) {
        results[i] = false;
        return Probe<Path>::in_layer(pipeline.newest_, entry.key);
      } else {
        results[i] = Probe<Path>::claim(pipeline.newest_, entry.key, reservation) &&
                     (layers.count() == count || Probe<Path>::insert_from(layers, entry.key, count));
      }
      return true;
    });
  }

  // Returns how many keys were decided before `decide` first returned false.
  template <class Key, class Decide>
  std::size_t run(std::uint64_t seed, std::span<const Key> keys, Decide decide) {
    std::array<Entry, 4 * lag> ring;
    for (const Key& key : keys.first(std::min(lag, keys.size()))) prefetch_bytes(key);
    for (std::size_t i = 0; i < keys.size() + 2 * lag; ++i) {
      if (i + lag < keys.size()) prefetch_bytes(keys[i + lag]);
      // An index below zero wraps round, and fails the test as well.
      if (i < keys.size()) fetch(ring[i % ring.size()], hash_of(keys[i], seed));
      if (const std::size_t k = i - lag; k < keys.size() && older_ > 0) sift(ring[k % ring.size()]);
      if (const std::size_t k = i - 2 * lag; k < keys.size() && !decide(k, ring[k % ring.size()])) return k;
    }
    return keys.size();
  }

  static void prefetch_bytes(std::string_view key) { prefetch_line(key.data()); }
  static void prefetch_bytes(Hash128 /*key*/) {}

  const Word* first_block(std::size_t layer, std::uint64_t position) const {
    return first_parts_[layer].words + 8 * scale(position, first_parts_[layer].blocks);
  }

  void fetch(Entry& entry, Hash128 key) const {
    entry = {key, 0};
    if (older_ == 0) Probe<Path>::prefetch(newest_, key);
    const std::uint64_t position = draw(key, 0);
    for (std::size_t i = 0; i < older_; ++i) prefetch_line(first_block(i, position));
  }

  void sift(Entry& entry) const {
    const std::uint64_t position = draw(entry.key, 0);
    const std::uint64_t picks = picks_of(entry.key, 0);
    std::uint64_t candidates = 0;
    for (std::size_t i = 0; i < older_; ++i) {
      candidates |= std::uint64_t{Path::missing(first_block(i, position), picks) == 0} << i;
    }
    entry.candidates = candidates;
    const std::size_t likely = std::countr_zero(candidates | std::uint64_t{1} << older_);
    Probe<Path>::prefetch(layers_[likely], entry.key);
  }

  bool in_older_layer(const Entry& entry) const {
    for (std::uint64_t left = entry.candidates; left != 0; left &= left - 1) {
      if (Probe<Path>::in_layer(layers_[std::countr_zero(left)], entry.key, 1)) return true;
    }
    return false;
  }

  const Layers& layers_;
  const std::size_t older_;
  Table& newest_;
  std::array<FirstPart, max_layers> first_parts_;
};

}  // namespace seine::detail
