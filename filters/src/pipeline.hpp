// Batches. A group of keys goes through each stage together, so that memory works on many misses at once
// and has answered by the time it is read:
//
//   fetch   hash the keys, and prefetch the first block of each in every older layer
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

template <class Path>
class Pipeline {
 public:
  template <class Key>
  static void insert(Layers& layers, std::uint64_t seed, std::span<const Key> keys, bool* results) {
    for (std::size_t done = 0; done < keys.size(); done += largest_group) {
      Pipeline(layers, seed, keys.subspan(done)).claim(layers, results + done);
    }
  }

  template <class Key>
  static void contains(const Layers& layers, std::uint64_t seed, std::span<const Key> keys, bool* results) {
    for (std::size_t done = 0; done < keys.size(); done += largest_group) {
      Pipeline(layers, seed, keys.subspan(done)).answer(results + done);
    }
  }

 private:
  static constexpr std::size_t largest_group = 128;

  // Takes the first group of the keys through all stages but the last.
  template <class Key>
  Pipeline(const Layers& layers, std::uint64_t seed, std::span<const Key> keys)
      : layers_(layers),
        older_(layers.count() - 1),
        newest_(layers[older_]),
        size_(std::min(largest_group, keys.size())) {
    for (std::size_t i = 0; i < size_; ++i) prefetch_bytes(keys[i]);
    for (std::size_t i = 0; i < size_; ++i) {
      keys_[i] = hash_of(keys[i], seed);
      candidates_[i] = 0;
      if (older_ == 0) Probe<Path>::prefetch(newest_, keys_[i]);
    }
    if (older_ > 0) sift();
    test();
  }

  static void prefetch_bytes(std::string_view key) { prefetch_line(key.data()); }
  static void prefetch_bytes(Hash128 /*key*/) {}

  void sift() {
    std::array<std::uint64_t, largest_group> positions;
    std::array<std::uint64_t, largest_group> picks;
    const std::size_t size = size_;
    for (std::size_t i = 0; i < size; ++i) {
      positions[i] = draw(keys_[i], 0);
      picks[i] = picks_of(keys_[i], 0);
    }
    for (std::size_t layer = 0; layer < older_; ++layer) {
      const Word* const words = layers_[layer].words;
      const std::uint64_t blocks = layers_[layer].blocks;
      for (std::size_t i = 0; i < size; ++i) prefetch_line(words + 8 * scale(positions[i], blocks));
    }
    for (std::size_t layer = 0; layer < older_; ++layer) {
      const Word* const words = layers_[layer].words;
      const std::uint64_t blocks = layers_[layer].blocks;
      for (std::size_t i = 0; i < size; ++i) {
        const bool matches = Path::missing(words + 8 * scale(positions[i], blocks), picks[i]) == 0;
        candidates_[i] |= std::uint64_t{matches} << layer;
      }
    }
    for (std::size_t i = 0; i < size; ++i) Probe<Path>::prefetch(likely_layer(i), keys_[i]);
  }

  const Table& likely_layer(std::size_t i) const {
    return layers_[std::countr_zero(candidates_[i] | std::uint64_t{1} << older_)];
  }

  void test() {
    std::size_t listed = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      const Table& layer = likely_layer(i);
      unsigned missing = 0;
      for (unsigned part = 0; part < layer.spec.width; ++part) {
        missing |= Path::missing(block_of(layer, keys_[i], part), picks_of(keys_[i], part));
      }
      list_[listed] = static_cast<std::uint16_t>(i);
      listed += missing != 0 ? 1 : 0;
    }
    listed_ = listed;
  }

  // A listed key has candidates only if its first block matched by chance, so this is rarely any work.
  bool in_older_layer(std::size_t i) const {
    return candidates_[i] != 0 && Probe<Path>::in_layers(layers_, 0, older_, keys_[i]);
  }

  void answer(bool* results) const {
    std::fill_n(results, size_, true);
    for (const std::size_t i : std::span(list_).first(listed_)) {
      results[i] = candidates_[i] != 0 && Probe<Path>::contains(layers_, keys_[i]);
    }
  }

  void claim(Layers& layers, bool* results) const {
    std::fill_n(results, size_, false);
    const std::size_t count = older_ + 1;
    std::size_t next = 0;
    while (next < listed_) {
      Reservation reservation(newest_, listed_ - next);
      if (reservation.empty()) break;
      while (next < listed_ && !reservation.empty()) {
        const std::size_t i = list_[next++];
        results[i] = !in_older_layer(i) && Probe<Path>::claim(newest_, keys_[i], reservation) &&
                     (layers.count() == count || Probe<Path>::insert_from(layers, keys_[i], count));
      }
    }
    // The layer is full, and the single insert makes the next.
    for (; next < listed_; ++next) results[list_[next]] = Probe<Path>::insert(layers, keys_[list_[next]]);
  }

  const Layers& layers_;
  const std::size_t older_;
  Table& newest_;
  const std::size_t size_;
  std::array<Hash128, largest_group> keys_;
  std::array<std::uint64_t, largest_group> candidates_;  // bit n: older layer n has the key's first block
  std::array<std::uint16_t, largest_group> list_;
  std::size_t listed_ = 0;
};

}  // namespace seine::detail
