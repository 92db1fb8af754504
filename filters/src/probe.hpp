// Looking a key up in the layers, and inserting it so that at most one thread wins it.
//
// The winner rule, within a layer. Read the key's words. If no bit is missing, the key is seen, and nothing
// is written. Otherwise set the bits, word by word in one fixed order. The last word that was found lacking
// decides: only a thread that flips a bit in it wins. One write sets all the key's bits in a word, so two
// threads cannot win by the same one. Suppose that A wins by word x and B by a later word y. A saw y
// complete, so B had written it by then, and x before that; so A cannot have flipped a bit in x.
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
#include <span>

#include "layers.hpp"
#include "positions.hpp"

namespace seine::detail {

template <class Path>
struct Probe {
  static bool in_layer(const Table& layer, Hash128 key) {
    for (unsigned part = 0; part < layer.spec.width; ++part) {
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
  static bool claim(std::span<const Place> places, Reservation& reservation) {
    const auto parts = static_cast<unsigned>(places.size());
    std::uint32_t missing = 0;
#pragma GCC unroll 2
    for (unsigned part = 0; part < parts; ++part) {
      missing |= Path::missing(places[part].block, places[part].picks) << lanes * part;
    }
    if (missing == 0) return false;

    // Few words are complete already, and writing those too costs less than a branch that is hard to predict.
    std::uint32_t flipped = 0;
    unsigned flips = 0;
#pragma GCC unroll 2
    for (unsigned part = 0; part < parts; ++part) {
      const auto [block, picks] = places[part];
      const Lanes bits = Path::bits(picks);
#pragma GCC unroll 2
      for (unsigned lane = 0; lane < lanes; lane += 2) {
        const Pair before = Path::set(block + word_of(picks, lane), {bits[lane], bits[lane + 1]});
        const std::uint64_t first = bits[lane] & ~before[0];
        const std::uint64_t second = bits[lane + 1] & ~before[1];
        flips += std::popcount(first) + std::popcount(second);
        flipped |= (unsigned{first != 0} | unsigned{second != 0} << 1) << (lanes * part + lane);
      }
    }
    reservation.add_bits(flips);
    const bool won = (flipped & std::bit_floor(missing)) != 0;
    if (won) reservation.add_key();
    return won;
  }

  static bool claim(const Table& layer, Hash128 key, Reservation& reservation) {
    std::array<Place, BlockedShape::max_parts> places;
    for (unsigned part = 0; part < layer.spec.width; ++part) places[part] = place_of(layer, key, part);
    return claim(std::span(places).first(layer.spec.width), reservation);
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

  static void prefetch(const Table& layer, Hash128 key) {
    for (unsigned part = 0; part < layer.spec.width; ++part) {
      prefetch_line(block_of(layer, key, part));
    }
  }
};

}  // namespace seine::detail
