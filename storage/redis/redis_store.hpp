// One partition's store in Redis: a hash for each table, and a "head" with the manifest, the owner's lease,
// its fencing number and the count of commits.
//
// 1. Every claim raises the fencing number, and every write checks it: a former owner changes nothing.
// 2. An owner's every call checks that Redis still has all its commits. A failover or a restart may lose
//    the last ones, and then the owner's filter is ahead of the store.
// 3. After either check has failed, or a read has gone unanswered, the store is lost: it throws
//    StoreUnavailable from then on, and only a new claim recovers.
// 4. The hash of URLs has only their recent records, which hide older ones. The owner moves them into packed
//    blocks, in steps that change no record's value. Those steps are counted as commits are.
#pragma once

#include <atomic>

#include "base/time.hpp"
#include "storage/redis/client.hpp"
#include "storage/redis/keys.hpp"
#include "storage/redis/packed_block.hpp"

namespace seine {

class RedisStore final : public Store {
 public:
  enum class Loss : std::uint8_t { none, unanswered, fenced, rolled_back };

  // It only reads, until it has claimed the partition. `cache_folder` is created here and removed at the end.
  RedisStore(RedisClient&, RedisKeys, std::uint32_t partition, std::filesystem::path cache_folder,
             KeyOfRecord = {});
  ~RedisStore() override;

  // False if another node's lease is still running. Call it once, first.
  bool claim(const std::string& node, Duration lease);
  std::uint64_t fence() const { return fence_; }
  Loss loss() const { return loss_; }

  // For a pipeline over many partitions: make the call, run it, and hand back the reply.
  // False means that the store is lost.
  RedisCall renewal(Duration lease) const;
  bool renewed(const RedisReply& reply) const { return !is_refusal(reply); }
  RedisCall commit_call(const Batch&, std::string_view manifest) const;
  bool committed(const RedisReply&);
  // For a commit whose reply was not waited for.
  void abandon() { loss_ = Loss::unanswered; }
  RedisCall release() const;
  RedisCall reading(Table, std::span<const Key>) const;
  std::vector<std::optional<std::string>> values_in(RedisReply, Table, std::span<const Key>) const;

  // About how many records of URLs wait to be packed.
  std::uint64_t unpacked() const { return unpacked_; }
  // Packing rewrites most blocks, so it waits until a sixteenth of all records are new.
  bool is_worth_packing() const;
  // For the owner, on one thread at a time, beside its commits. It stops early once `go_on` is false.
  void pack(const std::function<bool()>& go_on);

  // The partition from outside.
  struct PartitionStatus {
    std::string owner;     // empty if no lease is running
    std::string commit;    // names the last one
    std::string manifest;  // empty if there is none, or the commit is the one that the caller knows
    std::uint64_t active_hosts = 0;
    std::uint64_t outbox = 0;
    std::uint64_t inbox = 0;
  };
  RedisCall status_call(const std::string& known_commit) const;
  static PartitionStatus parse_status(RedisReply);

  std::optional<std::string> manifest() const override;
  std::optional<std::string> get(Table, Key) const override;
  std::vector<std::optional<std::string>> get_many(Table, std::span<const Key>) const override;
  void scan(Table, const Visitor&) const override;
  void commit(const Batch&, std::string_view manifest) override;

  std::filesystem::path cache_folder() const override { return cache_folder_; }
  void keep_file(const std::filesystem::path&) override;
  void fetch_file(const std::filesystem::path&) const override;
  void drop_files_but(const std::filesystem::path&) override;

 private:
  using FieldVisitor = std::function<bool(std::string& field, std::string& value)>;  // false: stop

  static RedisScript checked(const std::string& body);
  // These two call `after_read` before they visit what a read has brought.
  void scan_hash(Table, const FieldVisitor&, const std::function<void()>& after_read) const;
  void scan_packed(const std::function<void(std::string_view field, std::string_view value)>&,
                   const std::function<void()>& after_read) const;
  // The first blocks whose member is `from` or more.
  std::vector<RedisReply> read_blocks(const std::string& from) const;
  // Packs some of the first records, and returns how many.
  std::size_t pack_some(std::span<const PackedRecord>);
  RedisCall read_call(std::string key, std::vector<std::string> fields) const;
  RedisCall checked_call(const RedisScript&, std::vector<std::string> keys,
                         std::vector<std::string> args) const;
  RedisReply run(const RedisCall&) const;
  bool is_refusal(const RedisReply&) const;
  [[noreturn]] void lose(Loss, const std::string& why) const;

  RedisClient& client_;
  const RedisKeys keys_;
  const std::uint32_t partition_;
  const std::filesystem::path cache_folder_;
  const KeyOfRecord key_of_record_;
  std::string node_;
  std::uint64_t fence_ = 0;  // 0: not claimed
  std::atomic<std::uint64_t> commits_ = 0;
  std::uint64_t packings_ = 0;                 // steps
  mutable std::uint64_t committing_urls_ = 0;  // in the last commit call
  std::atomic<std::uint64_t> unpacked_ = 0;
  std::atomic<std::uint64_t> blocks_ = 0;
  mutable std::atomic<Loss> loss_ = Loss::none;
};

}  // namespace seine
