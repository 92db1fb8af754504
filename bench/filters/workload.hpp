// The work that every contestant does.
#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace seine::bench {

inline constexpr std::size_t batch_size = 128;
inline constexpr double error_rate = 1e-6;

using Batch = std::span<const std::string_view>;

struct Workload {
  std::uint64_t distinct = 0;
  std::vector<std::string_view> offers;
};

struct Outcome {
  std::uint64_t told_new = 0;
  std::uint64_t bytes = 0;
};

struct Contestant {
  std::string name;
  // Makes an empty set and offers it everything.
  std::function<Outcome(const Workload&)> run;
};

// Keeps the calling thread on the nth of its processors. Some schedulers leave two new threads on one.
inline void pin_thread(unsigned n) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed) || n-- != 0) continue;
    CPU_ZERO(&allowed);
    CPU_SET(cpu, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
    return;
  }
}

// Each thread takes the next 64 batches when it is free. Returns the sum of what `offer(batch)` returns.
template <class Offer>
std::uint64_t offer_all(const Workload& work, unsigned threads, Offer offer) {
  constexpr std::size_t run_size = 64 * batch_size;
  std::atomic<std::size_t> taken = 0;
  std::atomic<std::uint64_t> total = 0;
  const auto share = [&](unsigned thread) {
    if (threads > 1) pin_thread(thread);
    const Batch all = work.offers;
    std::uint64_t sum = 0;
    for (std::size_t first = 0; (first = taken.fetch_add(run_size)) < all.size();) {
      for (std::size_t at = first; at < std::min(first + run_size, all.size()); at += batch_size) {
        sum += offer(all.subspan(at, std::min(batch_size, all.size() - at)));
      }
    }
    total += sum;
  };
  std::vector<std::thread> running;
  for (unsigned thread = 0; thread < threads; ++thread) running.emplace_back(share, thread);
  for (std::thread& thread : running) thread.join();
  return total;
}

// Each is empty if the Boost at hand is too old to have the peer.
std::vector<Contestant> boost_bloom_peers();
std::vector<Contestant> hash_set_peers();

}  // namespace seine::bench
