#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "frontier/stats/fault.hpp"

namespace seine {

// Something that the frontier's user should hear of. Whoever runs the frontier puts it into words.
struct Notice {
  // With the members that each one sets.
  enum Kind : std::uint8_t {
    filter_at_memory_limit,
    filter_settings_changed,    // so it is being rebuilt
    saved_filter_unusable,      // text: why. It is being rebuilt
    filter_converted,           // from the Bloom layers of the first release
    filter_not_saved,           // text: why
    rules_widened,              // rules. Fetched pages are not scanned again
    refused_urls_requeued,      // count
    unrendered_pages_requeued,  // count
    cut_links_queued,           // count
    host_failing,               // text: the origin; fault; count: how many more will be named
    host_given_up,              // the same
    network_down,
    network_back,
    proxy_down,
    proxy_back,
    // In a cluster.
    store_unavailable,  // text: why
    store_back,
    partitions_deposed,      // count
    partitions_rolled_back,  // count
    links_lost,
    seeds_abandoned,        // by another node
    seeds_undelivered,      // by this one
    address_limit_shared,   // count: what each node may send to one address at a time
    left_without_a_commit,  // text: why
  };
  enum class Rule : std::uint8_t { scope, include, exclude, blocklist, strip_parameters, session_ids, depth };

  Kind kind;
  std::string text;
  std::uint64_t count = 0;
  Fault fault = Fault::none;
  std::vector<Rule> rules;
};

// Called from any thread. It must not call the frontier.
using Notify = std::function<void(const Notice&)>;

}  // namespace seine
