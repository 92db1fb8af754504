#pragma once

#include <deque>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>

#include "frontier/queue/host.hpp"
#include "frontier/scheduler/address_slots.hpp"

namespace seine {

// Which active host is next. Hosts are ordered by the time at which they may be asked again, so the
// first is ready whenever any is. One whose address has no free slot steps aside into that address's
// own line, and so holds up nobody else.
class ReadyQueue {
 public:
  // With `shared`, an address needs room there too: other partitions may have hosts on it.
  ReadyQueue(std::uint32_t per_address, AddressSlots* shared) : per_address_(per_address), shared_(shared) {}
  ReadyQueue(const ReadyQueue&) = delete;
  ReadyQueue& operator=(const ReadyQueue&) = delete;
  ~ReadyQueue();

  // `never` takes it off. Not for a host that waits for an address.
  void schedule(Host&, Time);
  // Takes off a host whose time has come or whose address has room again. Null if there is none.
  Host* pop(Time now);
  Time next_time() const;
  void list_first(std::size_t most, std::vector<const Host*>& into) const;
  // The host without leases whose time is furthest off. Null if there is none.
  Host* latest() const;

  // An empty address stands for an unknown one, and always has room.
  bool has_room(const std::string& address) const;
  void wait_for_room(Host&, const std::string& address);
  // Takes the last host without leases off the longest line for an address. Null if there is none.
  Host* take_last_waiting();
  std::size_t waiting_for_room() const { return waiting_for_room_; }
  void occupy(const std::string& address);
  void vacate(const std::string& address);

 private:
  struct Address {
    std::uint32_t transfers = 0;
    std::deque<Host*> waiting;
  };

  void reopen_shared_addresses();

  std::uint32_t per_address_;
  AddressSlots* shared_;
  std::uint64_t openings_seen_ = 0;
  std::size_t waiting_for_room_ = 0;
  std::set<std::string> crowded_;  // the addresses that hosts may be waiting for, if they are shared
  std::set<std::tuple<Time, std::uint64_t, Host*>> hosts_;  // the host's id makes the order repeatable
  std::unordered_map<std::string, Address> addresses_;      // those in use
  std::deque<std::string> reopened_;                        // may have both room and waiting hosts
};

}  // namespace seine
