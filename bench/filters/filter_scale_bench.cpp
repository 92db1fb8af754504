// Grows a filter at 1e-6, and prints its memory at every size as CSV. plot_memory.gnuplot draws that.
//
//   filter_scale_bench KEYS [DIRECTORY [MILLION_KEYS_A_SECOND]]
//
// With a directory, the filter freezes its layers, and needs 22 bytes a key of disk. The rate is then 3 by
// default, or 0 for no limit. One thread inserts, and the filter's own has the other core.
#include <sys/resource.h>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <seine/scalable_bloom.hpp>
#include <string>
#include <thread>
#include <utility>

#include "bench/filters/workload.hpp"

namespace seine::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint64_t never_inserted = std::uint64_t{1} << 60;
constexpr std::uint64_t keys_between_samples = 16'384;
constexpr double rows_per_doubling = 24;

// The keys are the 8 bytes of each number in [first, end). Returns how many of them `ask` finds true.
template <class Ask>
std::uint64_t count_true(std::uint64_t first, std::uint64_t end, Ask ask) {
  std::array<std::uint64_t, batch_size> numbers{};
  std::array<std::string_view, batch_size> keys;
  std::array<bool, batch_size> results{};
  for (std::size_t i = 0; i < batch_size; ++i) keys[i] = {reinterpret_cast<char*>(&numbers[i]), 8};
  std::uint64_t sum = 0;
  for (; first < end; first += batch_size) {
    const std::size_t count = std::min<std::uint64_t>(batch_size, end - first);
    for (std::size_t i = 0; i < count; ++i) numbers[i] = first + i;
    ask(Batch(keys).first(count), results);
    sum += std::count(results.begin(), results.begin() + count, true);
  }
  return sum;
}

rusage usage() {
  rusage now{};
  getrusage(RUSAGE_SELF, &now);
  return now;
}

// Each row has the least and the most of the samples since the row before. Returns how many keys were new.
std::uint64_t grow(ScalableBloom& filter, std::uint64_t keys, double keys_a_second) {
  std::puts("keys,least_bits,most_bits,peak_resident_bits,error_rate,seconds");
  const Clock::time_point start = Clock::now();
  std::uint64_t told_new = 0;
  double next_row = 1e6;
  double least = INFINITY;
  double most = 0;
  for (std::uint64_t offered = 0; offered < keys;) {
    const std::uint64_t end = std::min(keys, offered + keys_between_samples);
    told_new += count_true(std::exchange(offered, end), end,
                           [&](Batch batch, std::span<bool> results) { filter.insert_many(batch, results); });
    const auto size = static_cast<double>(offered);
    if (keys_a_second > 0)
      std::this_thread::sleep_until(start + std::chrono::duration<double>(size / keys_a_second));
    const FilterStats stats = filter.stats();
    const double bits = 8 * static_cast<double>(stats.bytes) / size;
    least = std::min(least, bits);
    most = size < 1e6 ? bits : std::max(most, bits);
    if (size < next_row && offered < keys) continue;
    std::printf("%.0f,%.2f,%.2f,%.2f,%.3g,%.1f\n", size, std::exchange(least, INFINITY),
                std::exchange(most, 0), 8 * 1024 * static_cast<double>(usage().ru_maxrss) / size,
                stats.error_rate, std::chrono::duration<double>(Clock::now() - start).count());
    std::fflush(stdout);
    next_row *= std::exp2(1 / rows_per_doubling);
  }
  return told_new;
}

bool check(const ScalableBloom& filter, std::uint64_t keys, std::uint64_t told_new) {
  const auto look_up = [&](Batch batch, std::span<bool> results) { filter.contains_many(batch, results); };
  const std::uint64_t probes = std::min<std::uint64_t>(4 * keys, 400'000'000);
  const Clock::time_point start = Clock::now();
  const auto claimed = static_cast<double>(count_true(never_inserted, never_inserted + probes, look_up));
  const std::chrono::duration<double, std::nano> took = Clock::now() - start;
  const auto trials = static_cast<double>(probes);
  const double margin = 1.96 * std::sqrt(claimed);
  std::fprintf(stderr,
               "%.0f of %.0f absent keys claimed: %.2e, 95%% interval %.2e to %.2e; %.0f ns a lookup\n",
               claimed, trials, claimed / trials, (claimed - margin) / trials, (claimed + margin) / trials,
               took.count() / trials);

  // The keys that were mistaken for repeats may be missing, and no others.
  constexpr std::uint64_t sample_step = 100'000;
  std::uint64_t missed = 0;
  for (std::uint64_t from = 0; from + 1000 <= keys; from += sample_step)
    missed += 1000 - count_true(from, from + 1000, look_up);
  std::fprintf(stderr,
               "%s keys were mistaken for repeats; %s are missing from a sample of one in a hundred\n",
               std::to_string(keys - told_new).c_str(), std::to_string(missed).c_str());
  std::fprintf(stderr, "%.1f bytes a key written to disk\n",
               512 * static_cast<double>(usage().ru_oublock) / static_cast<double>(keys));
  return missed <= keys - told_new && (claimed - margin) / trials < error_rate;
}

}  // namespace
}  // namespace seine::bench

int main(int argc, char** argv) try {
  using namespace seine;
  if (argc < 2) throw std::invalid_argument("how many keys?");
  const auto keys = static_cast<std::uint64_t>(std::clamp(std::stod(argv[1]), 1e6, 1e12));
  if (argc > 2 && std::filesystem::exists(argv[2])) throw std::invalid_argument("the directory must be new");
  const FilterOptions options{.error_rate = bench::error_rate};
  ScalableBloom filter = argc > 2 ? ScalableBloom(options, argv[2]) : ScalableBloom(options);
  const std::uint64_t told_new = bench::grow(filter, keys,
                                             argc > 3   ? 1e6 * std::stod(argv[3])
                                             : argc > 2 ? 3e6
                                                        : 0);
  filter.sync();
  return bench::check(filter, keys, told_new) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\nusage: filter_scale_bench KEYS [DIRECTORY [MILLION_KEYS_A_SECOND]]\n",
               error.what());
  return 1;
}
