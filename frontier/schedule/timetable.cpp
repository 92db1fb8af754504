#include "frontier/schedule/timetable.hpp"

namespace seine {

void Timetable::schedule(Host& host, Time time) {
  if (host.scheduled == time) return;
  if (host.scheduled != never) hosts_.erase({host.scheduled, host.record.id, &host});
  host.scheduled = time;
  if (time != never) hosts_.emplace(time, host.record.id, &host);
}

Host* Timetable::pop(Time now) {
  // An address stays here until it is full or nobody waits: a host may not want the slot any more.
  for (; !reopened_.empty(); reopened_.pop_front()) {
    const auto found = addresses_.find(reopened_.front());
    if (found == addresses_.end()) continue;
    Address& address = found->second;
    if (address.transfers < per_address_ && !address.waiting.empty()) {
      Host* host = address.waiting.front();
      address.waiting.pop_front();
      host->waits_for_address = false;
      return host;
    }
    if (address.transfers == 0) addresses_.erase(found);
  }
  if (next_time() > now) return nullptr;
  Host* host = std::get<Host*>(*hosts_.begin());
  schedule(*host, never);
  return host;
}

Time Timetable::next_time() const {
  if (!reopened_.empty()) return {};
  return hosts_.empty() ? never : std::get<Time>(*hosts_.begin());
}

bool Timetable::has_room(const std::string& address) const {
  const auto found = addresses_.find(address);
  return found == addresses_.end() || found->second.transfers < per_address_;
}

void Timetable::wait_for_room(Host& host, const std::string& address) {
  schedule(host, never);
  host.waits_for_address = true;
  addresses_.at(address).waiting.push_back(&host);
}

void Timetable::occupy(const std::string& address) {
  if (!address.empty()) ++addresses_[address].transfers;
}

void Timetable::vacate(const std::string& address) {
  const auto found = addresses_.find(address);
  if (found == addresses_.end()) return;
  --found->second.transfers;
  if (!found->second.waiting.empty()) {
    reopened_.push_back(address);
  } else if (found->second.transfers == 0) {
    addresses_.erase(found);
  }
}

}  // namespace seine
