// Grows one filter from a first layer of a million keys, and measures it each time its layers are full.
//
//   filter_scale_bench [LAYERS]     11 layers hold 2,047 million keys, in 10 GB
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <seine/scalable_bloom.hpp>
#include <string>
#include <thread>

#include "bench/filters/workload.hpp"

namespace seine::bench {
namespace {

constexpr std::uint64_t first_capacity = 1'000'000;
constexpr std::uint64_t never_inserted = std::uint64_t{1} << 60;
constexpr std::uint64_t probes = 200'000'000;

// The keys are the 8 bytes of each number in [first, end). Returns how many of them `ask` finds true.
template <class Ask>
std::uint64_t count_true(std::uint64_t first, std::uint64_t end, Ask ask) {
  std::atomic<std::uint64_t> total = 0;
  const auto share = [&](unsigned thread, std::uint64_t from, std::uint64_t to) {
    pin_thread(thread);
    std::array<std::uint64_t, batch_size> numbers{};
    std::array<std::string_view, batch_size> keys;
    std::array<bool, batch_size> results{};
    for (std::size_t i = 0; i < batch_size; ++i) keys[i] = {reinterpret_cast<char*>(&numbers[i]), 8};
    std::uint64_t sum = 0;
    for (; from < to; from += batch_size) {
      const std::size_t count = std::min<std::uint64_t>(batch_size, to - from);
      for (std::size_t i = 0; i < count; ++i) numbers[i] = from + i;
      ask(Batch(keys).first(count), results);
      sum += std::count(results.begin(), results.begin() + count, true);
    }
    total += sum;
  };
  const std::uint64_t middle = first + (end - first) / 2;
  std::thread one(share, 0, first, middle);
  std::thread other(share, 1, middle, end);
  one.join();
  other.join();
  return total;
}

bool run(int layers) {
  ScalableBloom filter({.capacity = first_capacity, .error_rate = error_rate});
  const auto insert = [&](Batch keys, std::span<bool> results) { filter.insert_many(keys, results); };
  const auto look_up = [&](Batch keys, std::span<bool> results) { filter.contains_many(keys, results); };

  std::printf("%6s %12s %12s %12s %12s %12s %12s\n", "layers", "M keys", "M inserts/s", "bits a key",
              "after step", "stated rate", "told seen");
  std::uint64_t offered = 0;
  std::uint64_t told_new = 0;
  for (int layer = 0; layer < layers; ++layer) {
    // A little short of full, so that the next layer is not made yet.
    const std::uint64_t end = first_capacity * ((std::uint64_t{2} << layer) - 1) - 1000;
    const auto start = std::chrono::steady_clock::now();
    told_new += count_true(offered, end, insert);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    const FilterStats stats = filter.stats();
    const double bits = 8 * static_cast<double>(stats.bytes);
    std::printf("%6d %12.0f %12.1f %12.1f %12.1f %12.2e %12s\n", static_cast<int>(stats.layers),
                static_cast<double>(end) / 1e6, static_cast<double>(end - offered) / 1e6 / took.count(),
                bits / static_cast<double>(end), offered == 0 ? NAN : bits / static_cast<double>(offered),
                stats.error_rate, std::to_string(end - told_new).c_str());
    std::fflush(stdout);
    offered = end;
  }

  const auto claimed = static_cast<double>(count_true(never_inserted, never_inserted + probes, look_up));
  const double margin = 1.96 * std::sqrt(claimed);
  std::printf("%.0f of %.0f absent keys claimed: %.2e, 95%% interval %.2e to %.2e\n", claimed, double{probes},
              claimed / probes, (claimed - margin) / probes, (claimed + margin) / probes);
  // A thousandth of each stretch of the keys, so that every layer is asked.
  std::uint64_t missed = 0;
  for (std::uint64_t from = 0; from + 1000 <= offered; from += first_capacity) {
    missed += 1000 - count_true(from, from + 1000, look_up);
  }
  std::printf("%s inserted keys missed, of a sample of one in a thousand\n", std::to_string(missed).c_str());
  return missed == 0 && (claimed + margin) / probes < error_rate;
}

}  // namespace
}  // namespace seine::bench

int main(int argc, char** argv) try {
  const int layers = argc > 1 ? std::stoi(argv[1]) : 11;
  if (layers < 1 || layers > 20) throw std::out_of_range("out of range");
  return seine::bench::run(layers) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\nusage: filter_scale_bench [LAYERS]\n", error.what());
  return 1;
}
