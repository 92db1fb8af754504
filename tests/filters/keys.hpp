// Keys for the filters' tests, and the statistics of their answers.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <seine/filter.hpp>
#include <thread>
#include <vector>

namespace seine::test {

inline constexpr std::array all_kinds{FilterKind::scalable_bloom, FilterKind::bloom,
                                      FilterKind::counting_bloom, FilterKind::cuckoo};

// No test inserts a key with this number or a higher one.
inline constexpr std::uint64_t absent = std::uint64_t{1} << 40;

inline Hash128 key(std::uint64_t number) { return hash_key({reinterpret_cast<const char*>(&number), 8}); }

// Calls `ask(keys, results)` for the keys numbered [first, end), and counts the results that are true.
template <class Ask>
std::uint64_t count_true(std::uint64_t first, std::uint64_t end, Ask ask) {
  std::array<Hash128, 200> keys{};
  std::array<bool, 200> results{};
  std::uint64_t total = 0;
  for (; first < end; first += keys.size()) {
    const std::size_t count = std::min<std::uint64_t>(keys.size(), end - first);
    for (std::size_t i = 0; i < count; ++i) keys[i] = key(first + i);
    ask(std::span(keys).first(count), results);
    total += std::count(results.begin(), results.begin() + count, true);
  }
  return total;
}

// Returns how many were told new.
inline std::uint64_t insert_range(Filter& filter, std::uint64_t first, std::uint64_t end) {
  return count_true(first, end, [&](auto keys, auto& results) { filter.insert_many(keys, results); });
}

inline std::uint64_t count_present(const ReadOnlyFilter& filter, std::uint64_t first, std::uint64_t end) {
  return count_true(first, end, [&](auto keys, auto& results) { filter.contains_many(keys, results); });
}

// A measured false-positive rate, with its 99.7% binomial interval (Wilson's).
struct Measured {
  Measured(const ReadOnlyFilter& filter, double trials) {
    const auto hits = static_cast<double>(count_present(filter, absent, absent + std::llround(trials)));
    constexpr double z = 3;
    const double centre = (hits + z * z / 2) / (trials + z * z);
    const double margin = z * std::sqrt(hits * (1 - hits / trials) + z * z / 4) / (trials + z * z);
    rate = hits / trials;
    low = centre - margin;
    high = centre + margin;
  }
  bool allows(double stated) const { return low <= stated && stated <= high; }

  double rate;
  double low;
  double high;
};

// Runs `work(thread)` on each of so many threads.
template <class Work>
void in_parallel(unsigned threads, Work work) {
  std::vector<std::thread> running;
  running.reserve(threads);
  for (unsigned thread = 0; thread < threads; ++thread) running.emplace_back(work, thread);
  for (std::thread& thread : running) thread.join();
}

}  // namespace seine::test
