#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <seine/sizing.hpp>

#include "blocked_sizing.hpp"
#include "checks.hpp"
#include "search.hpp"

namespace seine {
namespace {

using detail::first_where;
using detail::max_table_bytes;

// One more cache miss for every key must save at least this factor in memory.
constexpr double least_saving_per_part = 8.0 / 7;

// A further key needs 4 cells in a pair of words. After N keys in the block, they are all in use with the
// chance sum(factor * base^N) over these terms, by inclusion and exclusion: term j's base is the chance that
// one key leaves j given cells of the pair alone.
struct Term {
  double factor;
  double base;
};
using Terms = std::array<Term, 5>;

Terms terms_for(unsigned cell_bits) {
  Terms terms{{{1, 0}, {-4, 0}, {6, 0}, {-4, 0}, {1, 0}}};
  double spared = 1;
  for (Term& term : terms) {
    term.base = (1 + spared) / 2;
    spared *= 1 - cell_bits / 32.0;
  }
  return terms;
}

// A block has two such pairs, and N is binomial. Expanding the square turns the mean over N into values of
// its generating function.
double block_rate_by_expansion(double keys, double blocks, const Terms& terms) {
  double rate = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double mean = std::exp(keys * std::log1p((terms[i].base * terms[j].base - 1) / blocks));
      rate += (i == j ? 1 : 2) * terms[i].factor * terms[j].factor * mean;
    }
  }
  return std::clamp(rate, 0.0, 1.0);
}

// The terms above cancel to nothing in a nearly empty block, so there the loads are summed one by one.
double block_rate_by_loads(double keys, double blocks, Terms terms) {
  if (blocks == 1) {
    double pair = 0;
    for (const Term& term : terms) pair += term.factor * std::pow(term.base, keys);
    return pair * pair;
  }
  double chance = std::exp(keys * std::log1p(-1 / blocks));
  double rate = 0;
  for (int load = 1; load <= 40 && load - 1 < keys; ++load) {
    chance *= (keys - (load - 1)) / (load * (blocks - 1));
    double pair = 0;
    for (Term& term : terms) pair += term.factor *= term.base;
    rate += chance * pair * pair;
  }
  return rate;
}

}  // namespace

TextbookShape textbook_shape(std::uint64_t keys, double error_rate) {
  detail::check_sizing(keys, error_rate);
  const double bits_per_key = -std::log(error_rate) / (std::numbers::ln2 * std::numbers::ln2);
  const double bits = std::ceil(static_cast<double>(keys) * bits_per_key);
  if (bits > 8.0 * max_table_bytes) detail::refuse_as_too_large(keys, error_rate);
  const double hashes = std::max(1.0, std::round(bits_per_key * std::numbers::ln2));
  return {static_cast<std::uint64_t>(bits), static_cast<unsigned>(hashes)};
}

double error_rate_of(const TextbookShape& shape, double keys) {
  return std::pow(-std::expm1(-keys * shape.hashes / static_cast<double>(shape.bits)), shape.hashes);
}

double error_rate_of(const BlockedShape& shape, double keys) {
  const auto blocks = static_cast<double>(shape.blocks);
  const Terms terms = terms_for(shape.cell_bits);
  const double block_rate = keys < 4 * blocks ? block_rate_by_loads(keys, blocks, terms)
                                              : block_rate_by_expansion(keys, blocks, terms);
  double rate = 1;
  for (unsigned part = 0; part < shape.parts; ++part) rate *= block_rate;
  return rate;
}

std::uint64_t capacity_of(const BlockedShape& shape, double error_rate) {
  const auto too_many = [&](std::uint64_t keys) {
    return error_rate_of(shape, static_cast<double>(keys)) > error_rate;
  };
  return first_where(1, 4096 * shape.blocks + 1, too_many) - 1;
}

double keys_from_fill(const BlockedShape& shape, std::uint64_t cells_in_use) {
  const auto cells = static_cast<double>(shape.cells());
  // Half a cell short of full keeps the estimate finite.
  const double fill = std::min(static_cast<double>(cells_in_use), cells - 0.5) / cells;
  return std::log1p(-fill) / std::log1p(-(shape.hashes() / cells));
}

BlockedShape blocked_shape(std::uint64_t keys, double error_rate, unsigned cell_bits) {
  detail::check_sizing(keys, error_rate);
  if (cell_bits != 1 && cell_bits != 4) {
    throw std::invalid_argument("a cell has 1 or 4 bits, not " + std::to_string(cell_bits));
  }
  const auto shape = detail::fit_keys(keys, error_rate, cell_bits);
  if (!shape) detail::refuse_as_too_large(keys, error_rate);
  return *shape;
}

double error_rate_of(const CuckooShape& shape, double keys) {
  // Another key collides if it has the same fingerprint (0 marks a free slot) and the same pair of buckets.
  const double fingerprints = std::exp2(shape.fingerprint_bits) - 1;
  const double pairs = std::max(1.0, static_cast<double>(shape.buckets) / 2);
  return -std::expm1(keys * std::log1p(-1 / (fingerprints * pairs)));
}

CuckooShape cuckoo_shape(std::uint64_t keys, double error_rate) {
  detail::check_sizing(keys, error_rate);
  const auto load = static_cast<double>(keys);
  // Inserts begin to fail at a load of about 97%, and sooner by chance in a small table.
  const double slots = load / 0.94 + 4 * std::sqrt(load) + 16;
  std::optional<CuckooShape> best;
  for (const unsigned bits : {8U, 9U, 10U, 12U, 16U, 21U, 32U, 64U}) {
    const std::uint64_t too_many = max_table_bytes / CuckooShape{1, bits}.bytes();
    const std::uint64_t buckets = first_where(1, too_many, [&](std::uint64_t tried) {
      const CuckooShape shape{tried, bits};
      return static_cast<double>(shape.slots()) >= slots && error_rate_of(shape, load) <= error_rate;
    });
    // An even number lets every bucket be paired with another.
    const CuckooShape shape{buckets + buckets % 2, bits};
    if (buckets != too_many && (!best || shape.bytes() < best->bytes())) best = shape;
  }
  if (!best) detail::refuse_as_too_large(keys, error_rate);
  return *best;
}

double error_rate_of(const StaticShape& shape, double keys) {
  return std::min(1.0, std::ldexp(keys / static_cast<double>(shape.buckets), -int(shape.remainder_bits)));
}

StaticShape static_shape(std::uint64_t keys, double error_rate) {
  detail::check_sizing(keys, error_rate);
  if (keys > detail::max_static_keys) {
    throw OutOfMemory("a static filter holds at most " + std::to_string(detail::max_static_keys) +
                      " keys, not " + std::to_string(keys) + " keys");
  }
  return detail::fit_static(keys, error_rate);
}

namespace detail {

StaticShape fit_static(std::uint64_t keys, double error_rate) {
  // A bit more in each remainder halves the buckets, of 1.25 bits each. That pays above 1.6 buckets a key.
  const double bits = std::clamp(std::ceil(-std::log2(1.6 * error_rate)), 0.0, 64.0);
  const double buckets = std::ldexp(static_cast<double>(keys) / error_rate, -static_cast<int>(bits));
  return {static_cast<std::uint64_t>(buckets) + 1, static_cast<unsigned>(bits)};
}

std::optional<BlockedShape> fit_keys(std::uint64_t keys, double error_rate, unsigned cell_bits) {
  std::vector<BlockedShape> shapes;
  std::uint64_t least = max_table_bytes;
  for (unsigned parts = 1; parts <= BlockedShape::max_parts; ++parts) {
    const std::uint64_t too_many = max_table_bytes / 64 / parts;
    const std::uint64_t blocks = first_where(1, too_many, [&](std::uint64_t tried) {
      return error_rate_of(BlockedShape{tried, parts, cell_bits}, static_cast<double>(keys)) <= error_rate;
    });
    if (blocks == too_many) continue;
    shapes.push_back({blocks, parts, cell_bits});
    least = std::min(least, shapes.back().bytes());
  }
  for (const BlockedShape& shape : shapes) {
    if (static_cast<double>(shape.bytes()) <= least_saving_per_part * static_cast<double>(least))
      return shape;
  }
  return {};
}

BlockedShape fit_bytes(std::uint64_t bytes, double error_rate) {
  const std::uint64_t blocks = std::min(bytes, max_table_bytes) / 64;
  std::vector<double> capacities;
  for (unsigned parts = 1; parts <= BlockedShape::max_parts && parts <= blocks; ++parts) {
    capacities.push_back(static_cast<double>(capacity_of({blocks / parts, parts}, error_rate)));
  }
  const double most = *std::max_element(capacities.begin(), capacities.end());
  unsigned parts = 1;
  while (capacities[parts - 1] * least_saving_per_part < most) ++parts;
  return {blocks / parts, parts};
}

void refuse_as_too_large(std::uint64_t keys, double error_rate) {
  throw OutOfMemory("a capacity of " + std::to_string(keys) + " keys at an error rate of " +
                    to_text(error_rate) + " needs more than a pebibyte, which cannot be allocated");
}

}  // namespace detail
}  // namespace seine
