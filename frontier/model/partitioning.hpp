#pragma once

#include <cstdint>
#include <functional>

#include "frontier/model/fingerprint.hpp"
#include "frontier/model/link_message.hpp"
#include "frontier/url/host_name.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {

class AddressSlots;
class NetworkMonitor;
class Rules;

// A site's hosts lie in one partition, and so share their cookies, their budget and the limit on subdomains.
inline std::uint32_t partition_of(UrlView url, Fingerprinter fingerprint, std::uint32_t partitions) {
  return static_cast<std::uint32_t>(fingerprint(registered_domain(url.name())).high % partitions);
}

inline std::uint32_t partition_of_host(std::string_view authority, Fingerprinter fingerprint,
                                       std::uint32_t partitions) {
  return partition_of(UrlView("http://" + std::string(authority) + '/'), fingerprint, partitions);
}

// A lease's id has its partition from this bit up.
constexpr int lease_id_partition_shift = 54;

// A host's id has its partition from this bit up, so that ids differ across the crawl.
constexpr int host_id_partition_shift = 40;

// What makes a partition one of many.
struct PartitionSlot {
  std::uint32_t partition = 0;
  std::uint32_t partitions = 1;
  // These three are shared: the scope is that of all seeds, sites may share an address, and the network
  // fails for all partitions at once.
  Rules* rules = nullptr;
  AddressSlots* addresses = nullptr;
  NetworkMonitor* network = nullptr;
  // Above the number of any batch that an earlier owner made, even one whose commit Redis has lost.
  std::uint64_t first_batch = 1;
  // Takes each batch of links for other partitions once it is committed, in order.
  std::function<void(MessageBatch)> post;
};

}  // namespace seine
