#pragma once

#include "frontier/partition/crawl_reader.hpp"
#include "frontier/partition/partition_state.hpp"

namespace seine {

// One partition as it is now, also after a failure. It holds the lock for one host or record at a time.
class PartitionReader final : public CrawlReader {
 public:
  explicit PartitionReader(PartitionState& state) : state_(state) {}

  Progress progress() const override;
  std::optional<HostReport> report_host(std::string_view name) const override;
  void scan_hosts(const std::function<void(const HostReport&)>& visit) const override;
  Explanation explain(std::string_view absolute_url) const override;

 private:
  void explain_wait(Explanation& queued) const;

  PartitionState& state_;
};

}  // namespace seine
