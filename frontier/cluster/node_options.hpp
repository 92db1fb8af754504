#pragma once

#include <filesystem>

#include "frontier/model/options.hpp"

namespace seine {

struct NodeOptions {
  // Of the whole crawl. Each partition gets its share of the filter's capacity and memory.
  FrontierOptions frontier;
  Duration lease = std::chrono::seconds(10);
  std::string name;             // shown to the user
  std::uint32_t archive = 0;    // tells this node's archive from the others'
  std::filesystem::path cache;  // a folder for filters on their way from and to Redis
};

}  // namespace seine
