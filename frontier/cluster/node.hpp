// One process's part in a crawl on Redis: a runtime with the cluster's three plug-ins.
//
// Beside the runtime's committer, one thread renews the leases and one rebalances the partitions. None waits
// for another, so a filter that takes a minute to load costs no lease.
#pragma once

#include "frontier/cluster/cluster_peers.hpp"

namespace seine {

class Node {
 public:
  // The journal is open, and safe from any thread. Throws StoreUnavailable if Redis is away.
  Node(ClusterReader&, const Clock&, NodeOptions, Journal&);
  // Unless the runtime was closed, this is like a crash: the other nodes take over when the leases end.
  ~Node() { runtime().stop(); }

  Runtime& runtime() { return context_.runtime; }

 private:
  NodeContext context_;
  SeedRouter seeds_{context_, [this] { heartbeat_.announce(); }};
  Heartbeat heartbeat_{context_, seeds_};
  ClusterRouter router_{context_, heartbeat_, seeds_};
  ClusterAssignor assignor_{context_, heartbeat_, seeds_, router_};
  ClusterPeers peers_{context_, heartbeat_, seeds_, assignor_};
};

}  // namespace seine
