// What a crawl's nodes share beside the partitions: its settings, its scope, and who takes part.
// The order of `fields` is the format: add at the end only.
#pragma once

#include <optional>

#include "base/time.hpp"
#include "storage/redis/client.hpp"
#include "storage/redis/keys.hpp"

namespace seine {

constexpr std::uint32_t cluster_format_version = 2;

struct Setting {
  std::string flag;
  std::string value;  // as a user would write it; empty if the flag is not given

  bool operator==(const Setting&) const = default;
  void fields(auto& io) { io(flag, value); }
};

struct CrawlRecord {
  std::uint32_t version = cluster_format_version;
  std::uint64_t seed = 0;  // of every hash in this crawl
  std::uint32_t partitions = 0;
  std::vector<Setting> settings;

  void fields(auto& io) { io(version, seed, partitions, settings); }
};

struct NodeRecord {
  std::string id;             // of this run
  std::string name;           // its machine and its directory
  std::uint64_t fetched = 0;  // in this run
  bool has_seeds = false;     // that are not safely with their partitions yet
  bool widens_scope = false;  // and some of them are on hosts that the crawl did not cover

  void fields(auto& io) { io(id, name, fetched, has_seeds, widens_scope); }
};

struct MemberList {
  Time now;                       // by Redis's clock
  std::vector<NodeRecord> nodes;  // ordered by id
  std::uint64_t scope_chunks = 0;
  bool seeds_unfinished = false;
};

// Any thread may call any method. Each throws StoreUnavailable after half a second without an answer.
class ClusterRegistry {
 public:
  ClusterRegistry(RedisClient& client, RedisKeys keys) : client_(client), keys_(std::move(keys)) {}

  // Call it first. Records `proposed`, if that is given and Redis has no crawl of this name. Returns the
  // crawl that Redis has, and throws for one from a later release.
  std::optional<CrawlRecord> open(const std::optional<CrawlRecord>& proposed);

  // These two throw std::runtime_error if the crawl is no longer in Redis.
  MemberList members() const;
  // Lists `node` for so long; zero removes it.
  MemberList announce(const NodeRecord& node, Duration) const;

  // Returns how many chunks there are now. With `more_to_come` the seeds count as unfinished, also after this
  // node's death, until some node calls `finish_seeds`. Once one has, the crawl has begun, and they never do.
  std::uint64_t add_to_scope(const std::string& chunk, bool more_to_come) const;
  void finish_seeds() const;
  // Some of the chunks from number `first` on; none if there are no more.
  std::vector<std::string> scope_from(std::uint64_t first) const;

  // Gives a shared setting another value, which the nodes that start from now on must have.
  void change_setting(CrawlRecord, const Setting&) const;

  // The ids of the crawls that the servers hold for URLFrontier's clients.
  std::vector<std::string> client_crawls() const;
  void list_client_crawl(const std::string& id, bool listed) const;

  bool has_seed_list(Key digest) const;
  void note_seed_list(Key digest) const;
  void forget_seed_lists() const;

 private:
  RedisReply run(const RedisCall& call) const {
    return client_.run(call, wait_at_most(std::chrono::milliseconds(500)));
  }

  RedisClient& client_;
  const RedisKeys keys_;
  std::string seed_;  // tells this crawl from a later one of its name
};

}  // namespace seine
