#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "frontier/model/fault_policy.hpp"
#include "frontier/model/lease.hpp"
#include "frontier/model/options.hpp"

namespace seine {

// Tells dead hosts from a dead network, so that an outage does not turn the queue into failures.
//
// A run of requests that nobody answers raises the suspicion. Then only probes go out, at growing
// intervals: in turn to the probe origins, the origins that answered last, and to whatever is next in the
// queue. Any answer ends it. One host that falls silent proves nothing about the network, unless
// the fault itself points at our side.
//
// Safe from any thread, since all partitions of a node share one.
class NetworkMonitor {
 public:
  // Says whether an origin lies in the caller's partition.
  using IsOwn = std::function<bool(const std::string& origin)>;

  NetworkMonitor(std::vector<std::string>& probe_origins, const FrontierOptions& options)
      : options_(options), probe_origins_(probe_origins) {}

  void note_answer(const std::string& origin);
  // Returns whether the failure is excused, so that it costs the host and the URL nothing.
  bool note_silence(const Outcome&, bool had_answered, Time now);

  bool down() const { return down_; }
  Time next_probe() const { return next_probe_; }
  // False if none is due yet.
  bool start_probe(Time now);
  // The probe origin whose turn it is, once, and only to its partition.
  std::optional<std::string> take_probe_origin(const IsOwn&);
  // Call unless politeness kept the probe origin from being asked.
  void note_probed() { probed_known_origin_ = true; }
  // Those of a partition that the node takes over, as far as there is room.
  void add_probe_origins(const std::vector<std::string>&);
  // Their partition leaves the node, which then cannot ask them.
  void drop_probe_origins(const IsOwn&);

 private:
  bool has_probe_origins_on_two_hosts() const;

  const FrontierOptions& options_;
  std::atomic<bool> down_ = false;
  std::atomic<bool> probed_known_origin_ = false;
  std::atomic<Time> next_probe_{};

  std::mutex mutex_;  // guards this block, and changes to the one above
  std::vector<std::string>& probe_origins_;
  std::optional<std::string> origin_to_probe_;
  std::uint32_t silences_ = 0;  // since the last answer
  bool lost_a_working_host_ = false;
  bool lost_the_proxy_ = false;
  bool told_ = false;
  std::uint32_t probes_ = 0;
};

}  // namespace seine
