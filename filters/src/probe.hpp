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

  // Newest first, since those hold the most keys.
  static bool in_layers(const Layers& layers, std::size_t first, std::size_t end, Hash128 key) {
    while (end > first) {
      if (in_layer(layers[--end], key)) return true;
    }
    return false;
  }

  // A bit for each of the key's words that lacks one of its bits, in the order of the writes.
  static std::uint32_t missing_at(std::span<const Place> places) {
    const auto parts = static_cast<unsigned>(places.size());
    std::uint32_t missing = 0;
#pragma GCC unroll 2
    for (unsigned part = 0; part < parts; ++part) {
      missing |= Path::missing(places[part].block, places[part].picks) << lanes * part;
    }
    return missing;
  }

  // With no other writer, a key is new if it sets any bit. Nothing here branches on what the blocks hold, so
  // the processor can go on to the next key while it waits for them.
  static bool claim_alone(std::span<const Place> places, Reservation& reservation) {
    unsigned flips = 0;
    for (const Place& place : places) flips += Path::set_alone(place.block, place.picks);
    reservation.add_bits(flips);
    reservation.add_key_if(flips != 0);
    return flips != 0;
  }

  // The winner rule. `reservation` must not be empty.
  static bool claim(std::span<const Place> places, Reservation& reservation) {
    if (reservation.is_alone) return claim_alone(places, reservation);
    const auto parts = static_cast<unsigned>(places.size());
    const std::uint32_t missing = missing_at(places);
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
    reservation.add_key_if(won);
    return won;
  }

  // Unrolled, the loop has each part's multipliers as constants.
  static std::span<const Place> locate(const Table& layer, Hash128 key,
                                       std::span<Place, BlockedShape::max_parts> room) {
    const unsigned parts = layer.spec.width;
#pragma GCC unroll 8
    for (unsigned part = 0; part < BlockedShape::max_parts; ++part) {
      if (part == parts) break;
      room[part] = place_of(layer, key, part);
      prefetch_line<Cache::first>(room[part].block);
    }
    return room.first(parts);
  }

  static bool claim(const Table& layer, Hash128 key, Reservation& reservation) {
    std::array<Place, BlockedShape::max_parts> room;
    return claim(locate(layer, key, room), reservation);
  }

  // The handover. `first` is the oldest layer to ask, or the count of layers under which the caller has won
  // the key.
  static bool insert_from(Layers& layers, Hash128 key, std::size_t first) {
    for (std::size_t count = layers.count(); first < count; count = layers.count()) {
      Table& newest = layers[count - 1];
      std::array<Place, BlockedShape::max_parts> room;
      const std::span<const Place> places = locate(newest, key, room);
      // All their cache misses overlap, where a search would wait for each in turn.
      for (std::size_t older = first; older < count - 1; ++older)
        prefetch_line<Cache::first>(block_of(layers[older], key, 0));
      if (missing_at(places) == 0 || in_layers(layers, first, count - 1, key)) return false;
      Reservation reservation(layers, newest, 1);
      if (reservation.empty()) {
        layers.grow_past(count);
        continue;
      }
      if (!claim(places, reservation)) return false;
      first = count;
    }
    return true;
  }

  // The shorter a call is, the more of the next one's cache misses overlap with its own. So the usual
  // filter of one layer and two parts has a way of its own.
  static bool insert(Layers& layers, Hash128 key) {
    Table& layer = layers[layers.count() - 1];
    if (&layer != &layers[0] || layer.spec.width != 2) return insert_from(layers, key, 0);
    const std::array places{place_of(layer, key, 0), place_of(layer, key, 1)};
    if (!layers.has_one_writer && missing_at(places) == 0) return false;
    Reservation reservation(layers, layer, 1);
    if (reservation.empty()) return insert_from(layers, key, 0);
    const bool won = claim(places, reservation);
    return layers.count() == 1 ? won : won && insert_from(layers, key, 1);
  }

  static bool contains(const Layers& layers, Hash128 key) {
    return in_layers(layers, 0, layers.count(), key);
  }
};

}  // namespace seine::detail
