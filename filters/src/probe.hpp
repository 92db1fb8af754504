// Looking a key up in the layers, and inserting it so that at most one thread wins it.
//
// The winner rule, within a layer. Read the key's words. If no bit is missing, the key is seen, and nothing
// is written. Otherwise set the missing bits in one fixed order; only the thread that flips the last bit
// that it found missing wins. Suppose that A wins by bit x and B by a later bit y. A saw y set, so B had
// flipped it by then; B sets x, or sees it set, before y; so A cannot have flipped x.
//
// The handover, across layers. A thread loads the count of layers, probes all of those, and claims the key
// in the newest. If it wins, it loads the count again, and goes on in the same way with any new layers.
// Suppose that B wins in a later layer than A. If B's probe came after A's flip, B saw the key. If not,
// A's second load comes after B's first, so A meets B in B's layer.
//
// Both arguments need one order of all loads and flips, so these are sequentially consistent. On x86-64 and
// AArch64 that takes the same instructions as acquire and release.
//
// `Path` reads and flips bits, as PortablePath does.
#pragma once

#include <array>
#include <bit>

#include "layers.hpp"
#include "positions.hpp"

namespace seine::detail {

template <class Path>
struct Probe {
  static bool in_layer(const Table& layer, Hash128 key, unsigned first_part = 0) {
    for (unsigned part = first_part; part < layer.spec.width; ++part) {
      if (Path::missing(block_of(layer, key, part), picks_of(key, part)) != 0) return false;
    }
    return true;
  }

  // Newest first, since each layer holds as many keys as all before it.
  static bool in_layers(const Layers& layers, std::size_t first, std::size_t end, Hash128 key) {
    while (end > first) {
      if (in_layer(layers[--end], key)) return true;
    }
    return false;
  }

  // The winner rule. `reservation` must not be empty.
  static bool claim(const Table& layer, Hash128 key, Reservation& reservation) {
    std::array<Word*, BlockedShape::max_parts> blocks;
    std::array<std::uint64_t, BlockedShape::max_parts> picks;
    std::uint64_t missing = 0;
    for (unsigned part = 0; part < layer.spec.width; ++part) {
      blocks[part] = block_of(layer, key, part);
      picks[part] = picks_of(key, part);
      missing |= std::uint64_t{Path::missing(blocks[part], picks[part])} << 8 * part;
    }
    bool flipped = false;
    unsigned flips = 0;
    for (; missing != 0; missing &= missing - 1) {
      const auto next = static_cast<unsigned>(std::countr_zero(missing));
      const auto bit = static_cast<unsigned>(picks[next / 8] >> 8 * (next % 8) & 63);
      flipped = Path::flip(blocks[next / 8][next % 8], bit);
      flips += flipped ? 1 : 0;
    }
    reservation.add_bits(flips);
    if (flipped) reservation.add_key();
    return flipped;
  }

  // The handover. `first` is 0, or the count of layers under which the caller has won the key.
  static bool insert_from(Layers& layers, Hash128 key, std::size_t first) {
    for (std::size_t count = layers.count(); first < count; count = layers.count()) {
      Table& newest = layers[count - 1];
      prefetch(newest, key);
      if (in_layers(layers, first, count, key)) return false;
      Reservation reservation(newest, 1);
      if (reservation.empty()) {
        layers.grow_past(count);
        continue;
      }
      if (!claim(newest, key, reservation)) return false;
      first = count;
    }
    return true;
  }

  static bool insert(Layers& layers, Hash128 key) { return insert_from(layers, key, 0); }

  static bool contains(const Layers& layers, Hash128 key) {
    return in_layers(layers, 0, layers.count(), key);
  }

  static void prefetch(const Table& layer, Hash128 key, unsigned first_part = 0) {
    for (unsigned part = first_part; part < layer.spec.width; ++part) {
      prefetch_line(block_of(layer, key, part));
    }
  }
};

}  // namespace seine::detail
