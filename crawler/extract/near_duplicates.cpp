#include "crawler/extract/near_duplicates.hpp"

#include <algorithm>
#include <numeric>
#include <seine/hash.hpp>

#include "crawler/parse/html/plain_text.hpp"

namespace seine::extract {
namespace {

constexpr std::size_t most_originals = 500'000;
constexpr std::size_t band_count = 8;
constexpr std::size_t band_bytes = 4;
constexpr std::size_t least_agreement = 109;  // of 128

}  // namespace

std::optional<TextSignature> signature_of(std::string_view text) {
  std::array<std::uint32_t, TextSignature().size()> least{};
  least.fill(UINT32_MAX);
  std::array<std::uint64_t, 2> earlier{};
  for_each_word(text, [&](std::string_view word) {
    const auto run = hash_key(word, earlier[0] + 3 * earlier[1]);
    earlier = {hash_key(word).low, earlier[0]};
    auto hash = static_cast<std::uint32_t>(run.low);
    for (std::uint32_t& one : least) {
      hash += static_cast<std::uint32_t>(run.high) | 1;
      one = std::min(one, (hash ^ (hash >> 15)) * 0x2C1B3C6D);
    }
  });
  if (earlier[0] == 0) return {};
  TextSignature signature{};
  std::ranges::transform(least, signature.begin(),
                         [](std::uint32_t one) { return static_cast<std::uint8_t>(one); });
  return signature;
}

NearDuplicates::NearDuplicates(std::size_t expected_texts)
    : capacity_(std::clamp<std::size_t>(expected_texts, 1024, most_originals)),
      bands_(2 * band_count * capacity_) {
  originals_.reserve(capacity_);
}

std::optional<Key> NearDuplicates::find_or_add(const TextSignature& signature, Key page) {
  std::array<std::uint32_t*, band_count> slots{};
  for (std::size_t band = 0; band < band_count; ++band) {
    const std::string_view part(reinterpret_cast<const char*>(&signature[band * band_bytes]), band_bytes);
    slots[band] = &bands_[hash_key(part, band).low % bands_.size()];
    if (*slots[band] == 0) continue;
    const Original& original = originals_[*slots[band] - 1];
    const std::size_t agreement =
        std::inner_product(signature.begin(), signature.end(), original.signature.begin(), std::size_t{0},
                           std::plus(), std::equal_to());
    if (agreement >= least_agreement) return original.page;
  }
  const std::size_t place = added_++ % capacity_;
  originals_.resize(std::max(originals_.size(), place + 1));
  originals_[place] = {signature, page};
  for (std::uint32_t* slot : slots) *slot = static_cast<std::uint32_t>(place + 1);
  return {};
}

}  // namespace seine::extract
