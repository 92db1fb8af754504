#include "frontier/cluster/cluster_reader.hpp"

#include <thread>

#include "base/random.hpp"
#include "frontier/cluster/link_sender.hpp"
#include "frontier/model/partitioning.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr auto call_timeout = 1s;

CrawlRecord required(std::optional<CrawlRecord> record, const RedisClient& client, const RedisKeys& keys) {
  if (!record)
    throw std::invalid_argument("Redis at " + client.address().server.text() + " has no crawl named " +
                                keys.crawl);
  return std::move(*record);
}

}  // namespace

ClusterReader::ClusterReader(RedisAddress address, std::string name,
                             const std::optional<CrawlRecord>& proposed)
    : client_(std::move(address)),
      keys_{std::move(name)},
      registry_(client_, keys_),
      record_(required(registry_.open(proposed), client_, keys_)),
      manifests_(record_.partitions, {"", std::make_shared<Manifest>()}) {
  for (std::uint32_t i = 0; i < record_.partitions; ++i)
    partitions_.emplace_back(client_, keys_, i, "", key_of_record());
}

KeyOfRecord ClusterReader::key_of_record() const {
  return [fingerprint = Fingerprinter(record_.seed)](std::string_view bytes) {
    thread_local UrlRecord start;  // keeps its memory
    Decoder decoder(bytes);
    decoder(start.state, start.depth, start.via, start.url);
    return start.url.empty() ? std::nullopt : std::optional(fingerprint(start.url));
  };
}

std::uint32_t ClusterReader::partition_of(UrlView url) const {
  return seine::partition_of(url, Fingerprinter(record_.seed), record_.partitions);
}

ClusterSnapshot ClusterReader::snapshot() const {
  const std::scoped_lock one_at_a_time(snapshot_mutex_);
  std::vector<RedisCall> calls;
  for (std::size_t i = 0; i < partitions_.size(); ++i)
    calls.push_back(partitions_[i].status_call(manifests_[i].first));
  std::vector<RedisReply> replies = client_.run(calls, wait_at_most(call_timeout));

  ClusterSnapshot snapshot;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    RedisStore::PartitionStatus status = RedisStore::parse_status(std::move(replies[i]));
    auto& [commit, manifest] = manifests_[i];
    if (status.commit != commit) {
      manifest =
          std::make_shared<Manifest>(status.manifest.empty() ? Manifest() : decode_manifest(status.manifest));
      commit = std::move(status.commit);
    }
    if (!status.manifest.empty() && manifest->seed != record_.seed) {
      throw std::runtime_error("Redis still has keys of an earlier crawl named " + keys_.crawl +
                               ". Delete them all, or give this crawl another name");
    }
    snapshot.partitions.push_back(
        {std::move(status.owner), manifest, status.active_hosts, status.outbox, status.inbox});
  }
  return snapshot;
}

UrlStates ClusterReader::states_of(std::span<const std::string_view> urls) const {
  std::map<std::uint32_t, std::vector<std::size_t>> places;
  for (std::size_t i = 0; i < urls.size(); ++i) places[partition_of(UrlView(urls[i]))].push_back(i);
  UrlStates states(urls.size());
  for (const auto& [partition, indexes] : places) {
    std::vector<Key> keys;
    for (const std::size_t place : indexes) keys.push_back(Fingerprinter(record_.seed)(urls[place]));
    const auto records = partitions_[partition].get_many(Table::urls, keys);
    for (std::size_t i = 0; i < indexes.size(); ++i) {
      if (const auto& bytes = records[i]) states[indexes[i]] = decode<UrlRecord>(*bytes).state;
    }
  }
  return states;
}

std::optional<HostRecord> ClusterReader::host(std::string_view name) const {
  const auto bytes = get(Table::hosts, Fingerprinter(record_.seed)(name));
  return bytes ? std::optional(decode<HostRecord>(*bytes)) : std::nullopt;
}

Explanation ClusterReader::explain(std::string_view absolute_url, const Rules* rules) const {
  const auto canonical = canonical_url(absolute_url);
  // With a directory of its own, for the copy of the partition's filter.
  const RedisStore home(client_, keys_, canonical ? partition_of(UrlView(*canonical)) : 0,
                        std::filesystem::temp_directory_path() / ("seine-" + std::to_string(random_word())),
                        key_of_record());
  return seine::explain(absolute_url, *this, home,
                        read_manifest(home).value_or(Manifest{.seed = record_.seed}), rules);
}

std::map<std::uint32_t, LinkMessage> ClusterReader::forgetting(std::span<const std::string> urls) const {
  std::map<std::uint32_t, LinkMessage> messages;
  for (const std::string& url : urls) {
    LinkMessage& message = messages[partition_of(UrlView(url))];
    message.kind = LinkMessage::Kind::forgetting;
    message.urls.push_back({url});
  }
  return messages;
}

void ClusterReader::forget(std::span<const std::string> urls) {
  MessageBatcher batcher;
  batcher.add(forgetting(urls));
  LinkSender sender(std::to_string(random_word()));
  sender.add(batcher.take(1));
  const std::pair<LinkSender*, LinkSender::Retention> only{&sender, {}};
  for (int tries = 0; LinkSender::deliver({&only, 1}, client_, keys_, {}), !sender.empty(); ++tries) {
    if (tries == 20)
      throw StoreUnavailable("Redis is not accepting writes, or a partition has too many unread messages");
    std::this_thread::sleep_for(100ms);
  }
}

std::optional<std::string> ClusterReader::manifest() const {
  const ClusterSnapshot now = snapshot();
  Progress progress = now.progress({});
  const auto has_client_queues = [](const PartitionSnapshot& state) {
    return state.manifest->client_queues.in_use;
  };
  return encode(
      Manifest{.seed = record_.seed,
               .stats = progress.stats,
               .hosts = progress.hosts,
               .seed_problems = std::move(progress.seed_problems),
               .skip_examples = std::move(progress.skip_examples),
               .seed_problem_count = progress.seed_problem_count,
               .set_aside = std::move(progress.set_aside),
               .client_queues = {.in_use = std::ranges::any_of(now.partitions, has_client_queues)}});
}

std::optional<std::string> ClusterReader::get(Table table, Key key) const {
  if (table == Table::urls && key == Key()) return {};  // where a seed came from
  // A reader goes through one partition's records, and most of those refer to others there. The second is
  // the way back after one that does not.
  thread_local std::array<std::size_t, 2> recent{};
  for (std::size_t& number : recent) {
    if (auto value = partitions_[number % partitions_.size()].get(table, key)) {
      std::swap(number, recent.front());
      return value;
    }
  }
  std::vector<RedisCall> calls;
  for (const RedisStore& partition : partitions_) calls.push_back(partition.reading(table, {&key, 1}));
  std::vector<RedisReply> replies = client_.run(calls, wait_at_most(call_timeout));
  for (std::size_t i = 0; i < replies.size(); ++i) {
    if (auto value = std::move(partitions_[i].values_in(std::move(replies[i]), table, {&key, 1}).front())) {
      recent = {i, recent.front()};
      return value;
    }
  }
  return {};
}

void ClusterReader::scan(Table table, const Visitor& visit) const {
  if (table == Table::scope) {
    std::uint64_t number = 0;
    for (auto chunks = registry_.scope_from(0); !chunks.empty(); chunks = registry_.scope_from(number)) {
      for (const std::string& chunk : chunks) visit({number++, 0}, chunk);
    }
    return;
  }
  for (const RedisStore& partition : partitions_) partition.scan(table, visit);
}

void ClusterReader::commit(const Batch&, std::string_view) {
  throw std::logic_error("only a partition's owner commits");
}

}  // namespace seine
