#include "frontier/scheduler/ready_queue.hpp"

#include <algorithm>
#include <utility>

namespace seine {

ReadyQueue::~ReadyQueue() {
  for (const auto& [name, address] : addresses_) {
    if (shared_ != nullptr && address.transfers > 0) shared_->vacate(name, address.transfers);
  }
}

void ReadyQueue::schedule(Host& host, Time time) {
  if (host.scheduled == time) return;
  if (host.scheduled != never) hosts_.erase({host.scheduled, host.record.id, &host});
  host.scheduled = time;
  if (time != never) hosts_.emplace(time, host.record.id, &host);
}

void ReadyQueue::reopen_shared_addresses() {
  if (crowded_.empty()) return;
  if (const std::uint64_t openings = shared_->openings(); std::exchange(openings_seen_, openings) == openings)
    return;
  std::erase_if(crowded_, [&](const std::string& name) {
    const auto found = addresses_.find(name);
    const bool awaited = found != addresses_.end() && !found->second.waiting.empty();
    if (awaited && has_room(name)) reopened_.push_back(name);
    return !awaited;
  });
}

Host* ReadyQueue::pop(Time now) {
  reopen_shared_addresses();
  // An address stays here until it is full or nobody waits: a host may not want the slot any more.
  for (; !reopened_.empty(); reopened_.pop_front()) {
    const auto found = addresses_.find(reopened_.front());
    if (found == addresses_.end()) continue;
    Address& address = found->second;
    if (!address.waiting.empty() && has_room(found->first)) {
      Host* host = address.waiting.front();
      address.waiting.pop_front();
      host->waits_for_address = false;
      --waiting_for_room_;
      return host;
    }
    if (address.transfers == 0 && address.waiting.empty()) addresses_.erase(found);
  }
  if (next_time() > now) return nullptr;
  Host* host = std::get<Host*>(*hosts_.begin());
  schedule(*host, never);
  return host;
}

Time ReadyQueue::next_time() const {
  if (!reopened_.empty()) return {};
  return hosts_.empty() ? never : std::get<Time>(*hosts_.begin());
}

void ReadyQueue::list_first(std::size_t most, std::vector<const Host*>& into) const {
  for (auto entry = hosts_.begin(); entry != hosts_.end() && most-- > 0; ++entry)
    into.push_back(std::get<Host*>(*entry));
}

Host* ReadyQueue::latest() const {
  const auto found = std::find_if(hosts_.rbegin(), hosts_.rend(),
                                  [](const auto& entry) { return std::get<Host*>(entry)->leases == 0; });
  return found == hosts_.rend() ? nullptr : std::get<Host*>(*found);
}

Host* ReadyQueue::take_last_waiting() {
  if (waiting_for_room_ == 0) return nullptr;
  const auto length = [](const auto& address) { return address.second.waiting.size(); };
  std::deque<Host*>& line = std::ranges::max_element(addresses_, {}, length)->second.waiting;
  const auto last =
      std::find_if(line.rbegin(), line.rend(), [](const Host* host) { return host->leases == 0; });
  if (last == line.rend()) return nullptr;
  Host* host = *last;
  line.erase(std::next(last).base());
  host->waits_for_address = false;
  --waiting_for_room_;
  return host;
}

bool ReadyQueue::has_room(const std::string& address) const {
  const auto found = addresses_.find(address);
  return (found == addresses_.end() || found->second.transfers < per_address_) &&
         (shared_ == nullptr || shared_->has_room(address));
}

void ReadyQueue::wait_for_room(Host& host, const std::string& address) {
  schedule(host, never);
  host.waits_for_address = true;
  ++waiting_for_room_;
  addresses_[address].waiting.push_back(&host);
  if (shared_ != nullptr) crowded_.insert(address);
}

void ReadyQueue::occupy(const std::string& address) {
  if (address.empty()) return;
  ++addresses_[address].transfers;
  if (shared_ != nullptr) shared_->occupy(address);
}

void ReadyQueue::vacate(const std::string& address) {
  const auto found = addresses_.find(address);
  if (found == addresses_.end()) return;
  --found->second.transfers;
  if (shared_ != nullptr) shared_->vacate(address, 1);
  if (!found->second.waiting.empty()) {
    reopened_.push_back(address);
  } else if (found->second.transfers == 0) {
    addresses_.erase(found);
  }
}

}  // namespace seine
