#include "frontier/schedule/network_watch.hpp"

#include <algorithm>
#include <utility>

namespace seine {
namespace {

constexpr std::size_t most_witnesses = 4;
constexpr std::uint32_t silences_of_working_hosts = 3;
constexpr std::uint32_t silences_of_any_hosts = 64;  // a broad crawl meets many dead hosts
constexpr std::uint32_t longest_interval_factor = 12;

}  // namespace

void NetworkWatch::note_answer(const std::string& origin) {
  const std::scoped_lock lock(mutex_);
  if (told_)
    options_.notify(std::string(lost_the_proxy_ ? "The proxy" : "The network") + " is back. Carrying on.");
  if (down_) down_ = asked_a_witness_ = false;
  lost_a_working_host_ = lost_the_proxy_ = told_ = false;
  witness_to_ask_.reset();
  silences_ = probes_ = 0;
  if (std::find(witnesses_.begin(), witnesses_.end(), origin) != witnesses_.end()) return;
  witnesses_.insert(witnesses_.begin(), origin);
  witnesses_.resize(std::min(witnesses_.size(), most_witnesses));
}

bool NetworkWatch::note_silence(const Outcome& outcome, bool had_answered, Time now) {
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
  if (suspicious && (ours || has_witnesses_on_two_hosts())) {
    down_ = true;
    next_probe_ = now;
  }
  return false;
}

bool NetworkWatch::has_witnesses_on_two_hosts() const {
  return std::ranges::any_of(witnesses_, [&](const std::string& origin) {
    return origin.substr(origin.find(':')) != witnesses_.front().substr(witnesses_.front().find(':'));
  });
}

bool NetworkWatch::start_probe(Time now) {
  const std::scoped_lock lock(mutex_);
  if (now < next_probe_.load()) return false;
  const auto turns = static_cast<std::uint32_t>(witnesses_.size() + 1);
  // The first witness to be asked often shows that only some hosts were dead, which is not worth a message.
  if (!told_ && (asked_a_witness_ || probes_ >= turns)) {
    told_ = true;
    options_.notify(std::string(lost_the_proxy_ ? "The proxy" : "No host answers: the network or DNS") +
                    " seems to be down. Pausing, and probing until it is back.");
  }
  const std::uint32_t turn = probes_ % turns;
  const std::uint32_t factor = std::min(1U << std::min(probes_ / turns, 8U), longest_interval_factor);
  next_probe_ =
      now + std::max<Duration>(options_.politeness.retry_wait, std::chrono::milliseconds(10)) * factor;
  ++probes_;
  witness_to_ask_.reset();
  if (turn < witnesses_.size() && options_.politeness.robots) witness_to_ask_ = witnesses_[turn];
  return true;
}

std::optional<std::string> NetworkWatch::take_witness(const IsOwn& is_own) {
  const std::scoped_lock lock(mutex_);
  return witness_to_ask_ && is_own(*witness_to_ask_) ? std::exchange(witness_to_ask_, {}) : std::nullopt;
}

void NetworkWatch::add_witnesses(const std::vector<std::string>& origins) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& origin : origins) {
    if (witnesses_.size() < most_witnesses && std::ranges::count(witnesses_, origin) == 0)
      witnesses_.push_back(origin);
  }
}

void NetworkWatch::drop_witnesses(const IsOwn& is_own) {
  const std::scoped_lock lock(mutex_);
  // With only dead hosts left to ask, the suspicion would never end.
  if (std::erase_if(witnesses_, is_own) > 0 && !has_witnesses_on_two_hosts())
    down_ = asked_a_witness_ = false;
}

}  // namespace seine
