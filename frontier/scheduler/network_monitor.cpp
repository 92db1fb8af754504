#include "frontier/scheduler/network_monitor.hpp"

#include <algorithm>
#include <utility>

namespace seine {
namespace {

constexpr std::size_t most_probe_origins = 4;
constexpr std::uint32_t silences_of_working_hosts = 3;
constexpr std::uint32_t silences_of_any_hosts = 64;  // a broad crawl meets many dead hosts
constexpr std::uint32_t longest_interval_factor = 12;

}  // namespace

void NetworkMonitor::note_answer(const std::string& origin) {
  const std::scoped_lock lock(mutex_);
  if (told_) options_.notify({lost_the_proxy_ ? Notice::proxy_back : Notice::network_back});
  if (down_) down_ = probed_known_origin_ = false;
  lost_a_working_host_ = lost_the_proxy_ = told_ = false;
  origin_to_probe_.reset();
  silences_ = probes_ = 0;
  if (std::find(probe_origins_.begin(), probe_origins_.end(), origin) != probe_origins_.end()) return;
  probe_origins_.insert(probe_origins_.begin(), origin);
  probe_origins_.resize(std::min(probe_origins_.size(), most_probe_origins));
}

bool NetworkMonitor::note_silence(const Outcome& outcome, bool had_answered, Time now) {
  const std::scoped_lock lock(mutex_);
  if (down_ || options_.politeness.outside_clients) return down_;
  const Silence silence = policy_for(outcome.fault).silence;
  if (silence == Silence::proxy) {
    down_ = lost_the_proxy_ = true;
    next_probe_ = now + options_.politeness.retry_wait;
    return true;
  }
  ++silences_;
  lost_a_working_host_ |= had_answered;
  const bool suspicious =
      silences_ >= (lost_a_working_host_ ? silences_of_working_hosts : silences_of_any_hosts);
  const bool ours = silence == Silence::local && (had_answered || !outcome.may_be_remote);
  if (suspicious && (ours || has_probe_origins_on_two_hosts())) {
    down_ = true;
    next_probe_ = now;
  }
  return false;
}

bool NetworkMonitor::has_probe_origins_on_two_hosts() const {
  return std::ranges::any_of(probe_origins_, [&](const std::string& origin) {
    return origin.substr(origin.find(':')) != probe_origins_.front().substr(probe_origins_.front().find(':'));
  });
}

bool NetworkMonitor::start_probe(Time now) {
  const std::scoped_lock lock(mutex_);
  if (now < next_probe_.load()) return false;
  const auto turns = static_cast<std::uint32_t>(probe_origins_.size() + 1);
  // The first probe origin to be asked often shows that only some hosts were dead, which is not worth a
  // message.
  if (!told_ && (probed_known_origin_ || probes_ >= turns)) {
    told_ = true;
    options_.notify({lost_the_proxy_ ? Notice::proxy_down : Notice::network_down});
  }
  const std::uint32_t turn = probes_ % turns;
  const std::uint32_t factor = std::min(1U << std::min(probes_ / turns, 8U), longest_interval_factor);
  next_probe_ =
      now + std::max<Duration>(options_.politeness.retry_wait, std::chrono::milliseconds(10)) * factor;
  ++probes_;
  origin_to_probe_.reset();
  if (turn < probe_origins_.size() && options_.politeness.robots) origin_to_probe_ = probe_origins_[turn];
  return true;
}

std::optional<std::string> NetworkMonitor::take_probe_origin(const IsOwn& is_own) {
  const std::scoped_lock lock(mutex_);
  return origin_to_probe_ && is_own(*origin_to_probe_) ? std::exchange(origin_to_probe_, {}) : std::nullopt;
}

void NetworkMonitor::add_probe_origins(const std::vector<std::string>& origins) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& origin : origins) {
    if (probe_origins_.size() < most_probe_origins && std::ranges::count(probe_origins_, origin) == 0)
      probe_origins_.push_back(origin);
  }
}

void NetworkMonitor::drop_probe_origins(const IsOwn& is_own) {
  const std::scoped_lock lock(mutex_);
  // With only dead hosts left to ask, the suspicion would never end.
  if (std::erase_if(probe_origins_, is_own) > 0 && !has_probe_origins_on_two_hosts())
    down_ = probed_known_origin_ = false;
}

}  // namespace seine
