#pragma once

#include "frontier/partition/explanation.hpp"
#include "frontier/stats/progress.hpp"

namespace seine {

// What can be asked about a whole crawl. Any thread may call it.
class CrawlReader {
 public:
  virtual ~CrawlReader() = default;

  virtual Progress progress() const = 0;
  // `name` is a canonical URL's authority. Nothing for a host that has had no URL.
  virtual std::optional<HostReport> report_host(std::string_view name) const = 0;
  // Every committed host, in no order.
  virtual void scan_hosts(const std::function<void(const HostReport&)>& visit) const = 0;
  virtual Explanation explain(std::string_view absolute_url) const = 0;
};

}  // namespace seine
