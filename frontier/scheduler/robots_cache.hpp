#pragma once

#include <string>

#include "frontier/model/lease.hpp"
#include "frontier/queue/host.hpp"
#include "storage/write_buffer.hpp"

namespace seine {

// When an origin's robots.txt is to be fetched, and the rules that came of it (RFC 9309, section 2.3
// and 2.4). The rules lie in the store, whose cache bounds their memory, and outlast a restart.
class RobotsCache {
 public:
  RobotsCache(WriteBuffer&, std::string_view agent);

  bool is_due(Host&, bool secure, Time now) const;
  static std::string url(const Host&, bool secure);
  // Whether a redirect is being followed for this origin, and leads to another host.
  static bool is_elsewhere(const Host&, bool secure);

  std::string rules(Host&, bool secure) const;
  void expect(const HostRecord&, WriteBuffer::ReadAhead&) const;
  // Takes the outcome of a lease for robots.txt. False if the origin is left without usable rules
  // through a fault.
  bool note(Host&, bool secure, const Outcome&, Time now);

  static Key rules_key(const HostRecord& host, bool secure) { return {host.id, secure ? 1U : 0U}; }

 private:
  void expire_rules_of_other_agents(Host&) const;

  WriteBuffer& buffer_;
  std::uint32_t agent_;
};

}  // namespace seine
