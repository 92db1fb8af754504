#include "crawler/warc/archive.hpp"

#include <mutex>
#include <seine/hash.hpp>
#include <utility>
#include <vector>

#include "base/failure_latch.hpp"
#include "crawler/warc/exchange_records.hpp"
#include "crawler/warc/recovery.hpp"
#include "crawler/warc/warc_file.hpp"

namespace seine {
namespace {

// An index is sorted in memory, so a file of very small pages is closed when its index reaches this size.
constexpr std::uint64_t max_index_bytes = 64 << 20;

// Where recent bodies lie, by a hash of their bytes. A newer body takes an older one's slot.
class RecentBodies {
 public:
  std::optional<ArchiveLocation> find(std::size_t hash) {
    const std::lock_guard lock(mutex_);
    if (slots_.empty()) return {};
    const Slot& slot = slots_[hash % slot_count];
    return slot.hash == hash ? std::optional(slot.location) : std::nullopt;
  }

  void remember(std::size_t hash, ArchiveLocation location) {
    const std::lock_guard lock(mutex_);
    slots_.resize(slot_count);
    slots_[hash % slot_count] = {hash, location};
  }

 private:
  static constexpr std::size_t slot_count = 1 << 18;
  struct Slot {
    std::size_t hash = 0;
    ArchiveLocation location;
  };
  std::mutex mutex_;
  std::vector<Slot> slots_;
};

}  // namespace

// `mutex_` guards the list of open files and is held for each append, never for a sync.
// `sync_mutex_` lets one thread at a time sync and seal, and is taken first.
class Archive::Writer {
 public:
  Writer(const std::filesystem::path& folder, ArchiveOptions options, std::string_view mark)
      : folder_(std::filesystem::absolute(folder)),
        options_(std::move(options)),
        mark_(ArchiveMark::parse(mark)) {
    mark_ = {mark_.crawl, recover_archive(folder_, mark_)};
  }

  ArchiveLocation add(const Exchange& exchange) {
    const std::string digest = warc_digest(exchange.body);
    // Replay tools take the status of a repeated body from its original, and for a redirect its target too.
    const bool can_repeat =
        exchange.status / 100 == 2 && !exchange.body.empty() && exchange.truncation == Truncation::none;
    const std::size_t hash = can_repeat ? hash_key(exchange.body).low : 0;
    std::optional<Original> original;
    if (exchange.status == 304) {
      original = original_at(exchange.earlier_location);
    } else if (can_repeat) {
      // Two hashes must agree, so that a collision made for SHA-1 is not enough.
      original = original_at(recent_.find(hash));
      if (original && original->record.field("WARC-Payload-Digest") != digest) original.reset();
    }
    const ArchiveLocation location = append(records_of(exchange, digest, original), exchange.time);
    if (can_repeat && !original) recent_.remember(hash, location);
    return location;
  }

  std::string sync(std::span<const ArchiveLocation> committed) {
    const std::lock_guard sync_lock(sync_mutex_);
    // After a failed sync the kernel may have dropped the data, and a second sync would not say so.
    sync_failure_.rethrow();
    std::unique_lock lock(mutex_);
    for (const ArchiveLocation location : committed) mark_.uncommitted.erase(location);
    std::string mark = mark_.text();
    const std::vector<std::shared_ptr<WarcFile>> full = std::exchange(full_, {});
    const std::shared_ptr<WarcFile> growing = growing_;
    const bool unsynced = std::exchange(unsynced_, false);
    const bool has_folder = has_folder_;
    lock.unlock();
    sync_failure_.guard([&] {
      if (has_folder) check_folder();
      for (const std::shared_ptr<WarcFile>& file : full) file->seal();
      if (growing) growing->check_present();
      if (growing && unsynced) growing->sync();
    });
    return mark;
  }

  void close_file() {
    const std::lock_guard lock(mutex_);
    if (growing_) full_.push_back(std::move(growing_));
  }

 private:
  void check_folder() const {
    if (!std::filesystem::exists(folder_)) throw ArchiveDeleted(folder_);
  }

  // The header is read from the file, so nothing refers to a record that the user has moved away.
  std::optional<Original> original_at(std::optional<ArchiveLocation> location) const {
    std::string head;
    for (int step = 0; location && step < 2; ++step) {
      std::optional<WarcRecord> record = peek_record(folder_, *location);
      if (!record) break;
      if (step == 0) head = record->block;
      if (record->field("WARC-Type") == "response") return Original{*location, std::move(*record), head};
      location = record->original();
    }
    return {};
  }

  ArchiveLocation append(const ExchangeRecords& records, std::chrono::system_clock::time_point time) {
    const std::lock_guard lock(mutex_);
    if (!growing_) {
      if (has_folder_) check_folder();
      create_folders(folder_);
      has_folder_ = true;
      growing_ = std::make_shared<WarcFile>(folder_, mark_.file + 1, mark_.crawl, options_, time);
    }
    const ArchiveLocation location = growing_->append(records);
    mark_.file = growing_->number();
    mark_.length = growing_->length();
    if (options_.tracks_commits) mark_.uncommitted.insert(location);
    unsynced_ = true;
    if (growing_->length() >= options_.rotation_bytes || growing_->journal_length() >= max_index_bytes) {
      full_.push_back(std::move(growing_));
    }
    return location;
  }

  const std::filesystem::path folder_;
  const ArchiveOptions options_;
  RecentBodies recent_;

  std::mutex mutex_;
  ArchiveMark mark_;  // covers all that was added
  std::shared_ptr<WarcFile> growing_;
  std::vector<std::shared_ptr<WarcFile>> full_;
  bool unsynced_ = false;
  bool has_folder_ = false;  // this run has written to it

  std::mutex sync_mutex_;
  FailureLatch sync_failure_;
};

Archive::Archive(const std::filesystem::path& folder, ArchiveOptions options, std::string_view mark)
    : writer_(std::make_unique<Writer>(folder, std::move(options), mark)) {}

Archive::~Archive() = default;

ArchiveLocation Archive::add(const Exchange& exchange) { return writer_->add(exchange); }

std::string Archive::sync(std::span<const ArchiveLocation> committed) { return writer_->sync(committed); }

void Archive::finish() {
  writer_->close_file();
  writer_->sync({});
}

}  // namespace seine
