// A block of 64 bytes becomes one 64-bit mask for each byte that matters. Adding a bit to a run of ones
// carries to the first zero above it, which follows every tag of the block from its "<" to its first ">"
// at once. That ">" ends the tag unless a quoted value is open there, which two more additions show.
#include "crawler/parse/html/skim.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include <bit>

#include "crawler/parse/html/names.hpp"

namespace seine::html {

#if defined(__SSE2__)
namespace {

using Mask = std::uint64_t;
constexpr std::size_t block_size = 64;

// Tells from the three bytes after a "<" that a tag is of no interest. Each name of interest has a bit,
// which is set for the bytes that the name allows in each place.
class NameFilter {
 public:
  static constexpr std::size_t width = 3;

  constexpr NameFilter() {
    for (const auto& entry : elements.slots()) {
      if (matters_without_assets(entry.value)) add(entry.name, true);
    }
    add("!", false);
    add("?", false);
  }

  bool may_matter(const char* name) const {
    const auto allowed = [&](std::size_t place) {
      return allowed_[place][static_cast<unsigned char>(name[place])];
    };
    return (allowed(0) & allowed(1) & allowed(2)) != 0;
  }

 private:
  constexpr void add(std::string_view name, bool whole) {
    const std::uint32_t bit = 1U << names_++;
    for (std::size_t place = 0; place < width; ++place) {
      for (std::size_t byte = 0; byte < 256; ++byte) {
        const char c = ascii::lower(static_cast<char>(byte));
        const bool ends_name = ascii::is_space(c) || c == '/' || c == '>';
        if (place < name.size() ? c == name[place] : !whole || place > name.size() || ends_name) {
          allowed_[place][byte] |= bit;
        }
      }
    }
  }

  std::array<std::array<std::uint32_t, 256>, width> allowed_{};
  unsigned names_ = 0;
};

constexpr NameFilter name_filter;

struct Block {
  Mask opens = 0;
  Mask closes = 0;
  Mask double_quotes = 0;
  Mask single_quotes = 0;
  Mask value_leads = 0;  // may stand right before the quote that opens a value: "=" and white space
};

Block classify(const char* bytes) {
  Block block;
#pragma GCC unroll 4
  for (std::size_t offset = 0; offset < block_size; offset += 16) {
    const __m128i chunk = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + offset));
    const auto is = [&](char c) { return _mm_cmpeq_epi8(chunk, _mm_set1_epi8(c)); };
    const auto bits = [&](__m128i found) { return static_cast<Mask>(_mm_movemask_epi8(found)) << offset; };
    const __m128i blanks = _mm_cmpeq_epi8(_mm_min_epu8(chunk, _mm_set1_epi8(' ')), chunk);
    block.opens |= bits(is('<'));
    block.closes |= bits(is('>'));
    block.double_quotes |= bits(is('"'));
    block.single_quotes |= bits(is('\''));
    block.value_leads |= bits(_mm_or_si128(is('='), blanks));
  }
  return block;
}

// Follows runs from block to block.
class Runs {
 public:
  // The bytes at which a run that began earlier arrives. A run begins at each bit of `starts`, and goes
  // up to and including the next bit of `stops` that is no start.
  Mask reach(Mask starts, Mask stops) {
    const Mask passes = ~stops | starts;
    const Mask carries = (passes + starts + carry_) ^ passes ^ starts;
    carry_ = (starts | (passes & carries)) >> 63;
    return carries;
  }
  bool open() const { return carry_ != 0; }

 private:
  Mask carry_ = 0;
};

}  // namespace

std::size_t skim(std::string_view page, std::size_t from) {
  Runs tags;
  Runs double_quoted;
  Runs single_quoted;
  Mask lead_carry = 0;
  for (; from + block_size + NameFilter::width <= page.size(); from += block_size) {
    const Block block = classify(page.data() + from);
    // Prose is left to the C library's search, which uses the widest vectors that the processor has.
    if (block.opens == 0 && !tags.open()) {
      const std::size_t next = page.find('<', from + block_size);
      if (next == std::string_view::npos) return next;
      from = next - block_size;
      continue;
    }
    const Mask in_tag = tags.reach(block.opens, block.closes);
    const Mask may_open_value = in_tag & (block.value_leads << 1 | lead_carry);
    lead_carry = block.value_leads >> 63;
    const Mask in_value =
        double_quoted.reach(block.double_quotes & may_open_value, block.double_quotes | block.closes) |
        single_quoted.reach(block.single_quotes & may_open_value, block.single_quotes | block.closes);
    const Mask doubts = (in_tag & block.opens) | (in_value & block.closes);

    const Mask before_doubt = ~doubts & (doubts - 1);
    for (Mask opens = block.opens & before_doubt; opens != 0; opens &= opens - 1) {
      const std::size_t open = from + std::countr_zero(opens);
      if (name_filter.may_matter(page.data() + open + 1)) return open;
    }
    if (doubts != 0) return page.rfind('<', from + std::countr_zero(doubts) - 1);
  }
  return tags.open() ? page.rfind('<', from - 1) : page.find('<', from);
}

#else

std::size_t skim(std::string_view page, std::size_t from) { return page.find('<', from); }

#endif

}  // namespace seine::html
