// A crawl on Redis as a reader sees it: all partitions together, as of their last commits.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "frontier/cluster/cluster_snapshot.hpp"
#include "frontier/model/link_message.hpp"
#include "frontier/partition/explanation.hpp"
#include "storage/redis/redis_store.hpp"

namespace seine {

// As a Store it only reads. Any thread may call any method. Each may throw StoreUnavailable.
class ClusterReader final : public Store {
 public:
  // Takes the crawl that Redis has, or else records `proposed`. Throws std::invalid_argument if there is
  // neither.
  ClusterReader(RedisAddress, std::string name, const std::optional<CrawlRecord>& proposed = {});

  RedisClient& client() { return client_; }
  const RedisKeys& keys() const { return keys_; }
  const ClusterRegistry& registry() const { return registry_; }
  const CrawlRecord& record() const { return record_; }
  std::uint32_t partition_of(UrlView) const;
  const Store& partition(std::uint32_t number) const { return partitions_.at(number); }
  // For every RedisStore of this crawl.
  KeyOfRecord key_of_record() const;

  ClusterSnapshot snapshot() const;
  UrlStates states_of(std::span<const std::string_view> canonical_urls) const;
  std::optional<HostRecord> host(std::string_view name) const;
  // `rules` are the crawl's; if null, they are read from Redis.
  Explanation explain(std::string_view absolute_url, const Rules* rules = nullptr) const;
  // The messages that have each partition queue its share of these canonical URLs again.
  std::map<std::uint32_t, LinkMessage> forgetting(std::span<const std::string> urls) const;
  // Delivers those, which the owners read now or in the next run.
  void forget(std::span<const std::string> urls);

  // With the statistics of all partitions.
  std::optional<std::string> manifest() const override;
  // It has to ask every partition for a key that is in neither of the last two that had one.
  std::optional<std::string> get(Table, Key) const override;
  void scan(Table, const Visitor&) const override;
  void commit(const Batch&, std::string_view) override;
  std::filesystem::path cache_folder() const override { return {}; }

 private:
  mutable RedisClient client_;
  const RedisKeys keys_;
  ClusterRegistry registry_;
  const CrawlRecord record_;
  std::deque<RedisStore> partitions_;

  mutable std::mutex snapshot_mutex_;
  // The last snapshot's manifests, each with the fencing number and the count of its commit.
  mutable std::vector<std::pair<std::string, std::shared_ptr<const Manifest>>> manifests_;
};

}  // namespace seine
