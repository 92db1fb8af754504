#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontier/fault_policy.hpp"
#include "frontier/options.hpp"

namespace seine {

// Tells dead hosts from a dead network, so that an outage does not turn the queue into failures.
//
// A run of requests that nobody answers raises the suspicion. Then only probes go out, at growing
// intervals: in turn to the witnesses, the origins that answered last, and to whatever is next in the
// queue. Any answer ends it. One host that falls silent proves nothing about the network, unless
// the fault itself points at our side.
class NetworkWatch {
 public:
  NetworkWatch(std::vector<std::string>& witnesses, const FrontierOptions& options)
      : witnesses_(witnesses), options_(options) {}

  void note_answer(const std::string& origin);
  void note_silence(Silence, bool had_answered, Time now);

  bool down() const { return down_; }
  Time next_probe() const { return next_probe_; }
  // Call when a probe is due. Returns the witness to ask, or nothing for the queue's turn.
  std::optional<std::string> start_probe(Time now);
  // Call unless politeness kept the witness from being asked.
  void note_witness_asked() { asked_a_witness_ = true; }

 private:
  std::vector<std::string>& witnesses_;
  const FrontierOptions& options_;
  std::uint32_t silences_ = 0;  // since the last answer
  bool lost_a_working_host_ = false;
  bool down_ = false;
  bool asked_a_witness_ = false;
  bool told_ = false;
  std::uint32_t probes_ = 0;
  Time next_probe_;
};

}  // namespace seine
