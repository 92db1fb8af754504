// Batches. A group of keys goes through each stage together, so that memory works on many misses at once
// and has answered by the time it is read:
//
//   fetch   hash the keys, and prefetch the first block of each in every older layer; if there is no
//           older layer, all its blocks in the only one
//   sift    test those blocks, which rules out nearly every layer that lacks the key, and prefetch the
//           key's blocks in the one layer that is left, or else in the newest
//   test    read those blocks, and list the keys that are not there
//   claim   insert the keys on the list, in order
//
// Whether a key is new is a coin toss to the branch predictor, so no stage branches on it. What the first
// three stages found may be microseconds old, which the handover allows for. The last reads the newest
// layer again, so a repeat within the batch is seen.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "probe.hpp"

namespace seine::detail {

inline constexpr std::size_t largest_group = 128;

// `known_parts` is the number of parts in every layer, or 0 to leave that to run time.
template <class Path, unsigned known_parts>
class Group {
 public:
  // Takes the first group of the keys through all stages but the last.
  template <class Key>
  Group(const Layers& layers, std::size_t first, std::size_t count, std::uint64_t seed,
        std::span<const Key> keys)
      : layers_(layers),
        first_(first),
        count_(count),
        older_(count - first - 1),
        newest_(layers[count - 1]),
        size_(std::min(largest_group, keys.size())) {
    for (std::size_t i = 0; i <= older_; ++i) {
      const Table& layer = layers[first + i];
      grids_[i] = {layer.words, layer.blocks, layer.spec.width};
      parts_ = std::max(parts_, grids_[i].parts);
    }
    fetch(keys.first(size_), seed);
    test();
  }

  void answer(bool* results) const {
    std::fill_n(results, size_, true);
    for (const std::size_t i : std::span(list_).first(listed_)) {
      results[i] = candidates_[i] != 0 && Probe<Path>::in_layers(layers_, first_, count_, keys_[i]);
    }
  }

  void claim(Layers& layers, bool* results) const {
    std::fill_n(results, size_, false);
    std::size_t next = 0;
    while (next < listed_) {
      Reservation reservation(layers, newest_, listed_ - next);
      if (reservation.empty()) break;
      for (; next < listed_ && !reservation.empty(); ++next) {
        const std::size_t i = list_[next];
        // Set last, since a key is not won if the handover throws.
        const bool won = claim_key(i, reservation);
        results[i] =
            layers.count() > count_ ? won && Probe<Path>::insert_from(layers, keys_[i], count_) : won;
      }
    }
    // The layer is full, and the single insert makes the next.
    for (; next < listed_; ++next)
      results[list_[next]] = Probe<Path>::insert_from(layers, keys_[list_[next]], first_);
  }

 private:
  static constexpr std::size_t keys_ahead = 16;
  static constexpr std::size_t sift_lag = 12;

  // What the loops need of a layer, copied so that it lies in a few cache lines.
  struct Grid {
    Word* words;
    std::uint64_t blocks;
    unsigned parts;
  };

  static void prefetch_bytes(std::string_view key) { prefetch_line<Cache::first>(key.data()); }
  static void prefetch_bytes(Hash128 /*key*/) {}
  static Hash128 hash_of(std::string_view key, std::uint64_t seed) { return hash_key(key, seed); }
  static Hash128 hash_of(Hash128 key, std::uint64_t /*seed*/) { return key; }

  static unsigned known_or(unsigned parts) { return known_parts > 0 ? known_parts : parts; }

  // One loop hashes and prefetches, so that hashing goes on while a prefetch waits for the page tables.
  template <class Key>
  void fetch(std::span<const Key> keys, std::uint64_t seed) {
    const std::span<const Grid> older = std::span(grids_).first(older_);
    const unsigned parts = known_or(parts_);
    for (const Key key : keys.first(std::min(keys_ahead, keys.size()))) prefetch_bytes(key);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      prefetch_bytes(keys[std::min(i + keys_ahead, keys.size() - 1)]);
      const Hash128 key = keys_[i] = hash_of(keys[i], seed);
      if (older.empty()) {
        candidates_[i] = 0;
        locate(grids_[0], key, {&places_[i * parts], parts});
        continue;
      }
      const std::uint64_t position = position_of(key, 0);
      for (const Grid& grid : older) prefetch_line(grid.words + 8 * scale(position, grid.blocks));
      if (i >= sift_lag) sift(i - sift_lag);
    }
    for (std::size_t i = keys.size() - std::min(sift_lag, keys.size()); !older.empty() && i < keys.size();
         ++i)
      sift(i);
  }

  void sift(std::size_t i) {
    const std::size_t older = older_;
    const unsigned parts = known_or(parts_);
    const Hash128 key = keys_[i];
    const std::uint64_t position = position_of(key, 0);
    const std::uint64_t picks = picks_of(key, 0);
    std::uint64_t candidates = 0;
    for (std::size_t layer = older; layer-- > 0;) {
      const Grid& grid = grids_[layer];
      const bool matches = Path::missing(grid.words + 8 * scale(position, grid.blocks), picks) == 0;
      candidates = 2 * candidates + std::uint64_t{matches};
    }
    candidates_[i] = candidates;
    const Grid& likely = grids_[std::countr_zero(candidates | std::uint64_t{1} << older)];
    locate(likely, key, {&places_[i * parts], parts});
  }

  // A layer with fewer parts than the widest repeats its first, so that all keys take the same turns later.
  // Unrolled, the loop has each part's multipliers as constants.
  static void locate(Grid grid, Hash128 key, std::span<Place> places) {
#pragma GCC unroll 8
    for (unsigned part = 0; part < BlockedShape::max_parts; ++part) {
      if (part == places.size()) break;
      if (part >= known_or(grid.parts)) {
        places[part] = places[0];
        continue;
      }
      Word* const block = grid.words + 8 * scale(position_of(key, part), grid.blocks);
      prefetch_line(block);
      places[part] = {block, picks_of(key, part)};
      grid.words += 8 * grid.blocks;
    }
  }

  void test() {
    const unsigned parts = known_or(parts_);
    const std::size_t size = size_;
    const Place* place = places_.data();
    std::size_t listed = 0;
    for (std::size_t i = 0; i < size; ++i) {
      unsigned missing = 0;
#pragma GCC unroll 2
      for (unsigned part = 0; part < parts; ++part, ++place) {
        missing |= Path::missing(place->block, place->picks);
      }
      list_[listed] = static_cast<std::uint16_t>(i);
      listed += missing != 0 ? 1 : 0;
    }
    listed_ = listed;
  }

  bool claim_key(std::size_t i, Reservation& reservation) const {
    // A listed key has candidates only if its first block matched by chance, which is rare.
    if (candidates_[i] != 0) {
      return !Probe<Path>::in_layers(layers_, first_, count_ - 1, keys_[i]) &&
             Probe<Path>::claim(newest_, keys_[i], reservation);
    }
    return Probe<Path>::claim({&places_[i * known_or(parts_)], known_or(newest_.spec.width)}, reservation);
  }

  const Layers& layers_;
  const std::size_t first_;
  const std::size_t count_;
  const std::size_t older_;
  Table& newest_;
  const std::size_t size_;
  unsigned parts_ = 0;  // of the widest layer
  std::array<Hash128, largest_group> keys_;
  std::array<Grid, max_layers> grids_;
  std::array<Place, largest_group * BlockedShape::max_parts> places_;  // `parts_` for each key
  std::array<std::uint64_t, largest_group> candidates_;  // bit n: older layer n has the key's first block
  std::array<std::uint16_t, largest_group> list_;
  std::size_t listed_ = 0;
};

template <class Path>
class Pipeline {
 public:
  template <class Key>
  static void insert(Layers& layers, std::size_t first, std::uint64_t seed, std::span<const Key> keys,
                     bool* results) {
    in_groups(layers, first, seed, keys,
              [&](const auto& group, std::size_t at) { group.claim(layers, results + at); });
  }

  template <class Key>
  static void contains(const Layers& layers, std::size_t first, std::uint64_t seed, std::span<const Key> keys,
                       bool* results) {
    in_groups(layers, first, seed, keys,
              [&](const auto& group, std::size_t at) { group.answer(results + at); });
  }

 private:
  // Two parts, as rates from about 1e-4 to 1e-7 have, get loops of their own.
  template <class Key, class Finish>
  static void in_groups(const Layers& layers, std::size_t first, std::uint64_t seed,
                        std::span<const Key> keys, Finish finish) {
    for (std::size_t at = 0; at < keys.size(); at += largest_group) {
      const std::size_t count = layers.count();
      bool two_parts = true;
      for (std::size_t i = first; i < count; ++i) two_parts &= layers[i].spec.width == 2;
      if (two_parts) {
        finish(Group<Path, 2>(layers, first, count, seed, keys.subspan(at)), at);
      } else {
        finish(Group<Path, 0>(layers, first, count, seed, keys.subspan(at)), at);
      }
    }
  }
};

}  // namespace seine::detail
