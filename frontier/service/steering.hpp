// What an operator can change in a running crawl. Each change is durable when it returns, and any node of a
// cluster can make it. Any thread may call it.
#pragma once

#include "frontier/service/dispatcher.hpp"

namespace seine {

class Steering {
 public:
  static constexpr std::size_t most_excludes = 1000;

  explicit Steering(Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  // A host is named as by UrlView::authority. Without a delay it gets the crawl's again.
  void set_delay(const std::string& host, std::optional<Duration>);
  void set_paused(const std::string& host, bool paused);
  // These return how many URLs they have dropped or queued.
  std::uint64_t drop_queue(const std::string& host);
  std::uint64_t retry_failures(const std::string& host);

  std::vector<std::string> excludes() const;
  // Both throw std::invalid_argument: for a bad pattern or one too many, and for one that is not in force.
  void add_exclude(const std::string& pattern);
  std::uint64_t remove_exclude(const std::string& pattern);
  // For this node alone.
  std::uint64_t replace_blocklist(std::shared_ptr<const Blocklist>);

 private:
  std::uint32_t partition_of(const std::string& host) const;
  std::uint64_t requeue(std::uint32_t partition, const std::function<bool(const UrlRecord&)>& chosen);
  std::uint64_t requeue_no_longer_listed();

  Dispatcher& dispatcher_;
};

}  // namespace seine
