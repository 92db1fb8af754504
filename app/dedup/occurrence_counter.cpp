#include "app/dedup/occurrence_counter.hpp"

#include <algorithm>
#include <numeric>

namespace seine {

std::span<const std::size_t> OccurrenceCounter::offer(const LineBatch& batch) {
  positions_.resize(batch.lines.size());
  std::iota(positions_.begin(), positions_.end(), 0);
  hashes_.resize(batch.lines.size());
  const std::uint64_t seed = filter_.options().seed;
  LineBatch::Results is_new{};

  for (unsigned occurrence = 1; occurrence <= nth_ && !positions_.empty(); ++occurrence) {
    const bool last = occurrence == nth_;
    const std::size_t count = positions_.size();
    for (std::size_t i = 0; i < count; ++i)
      hashes_[i] = last ? batch.hashes[positions_[i]] : hash_key(batch.key(positions_[i]), seed + occurrence);
    const double rate_before = filter_.error_rate();
    filter_.insert_many(std::span(hashes_).first(count), is_new);

    // A key goes on to the next occurrence if it had this one already, and passes if it lacked the last.
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) {
      positions_[kept] = positions_[i];
      kept += is_new[i] == last ? 1 : 0;
    }
    positions_.resize(kept);
    if (!last) continue;
    // At a rate p, each new key that passes stands for p / (1 - p) that did not.
    const double rate = std::min((rate_before + filter_.error_rate()) / 2, 1 - 1e-9);
    expected_wrong_ += static_cast<double>(kept) * rate / (1 - rate);
  }
  return positions_;
}

}  // namespace seine
