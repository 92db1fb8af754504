#include "storage/bulk_writer.hpp"

#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <utility>

#include "storage/rocks_layout.hpp"

namespace seine {
namespace {

// RocksDB moves a file by linking it, and takes exFAT's refusal of that for a fault.
bool can_link(const std::filesystem::path& file) {
  const auto link = std::filesystem::path(file).replace_filename("draft-link.tmp");
  std::error_code refusal;
  std::filesystem::remove(link);
  std::filesystem::create_hard_link(file, link, refusal);
  return !refusal && std::filesystem::remove(link);
}

}  // namespace

BulkWriter::BulkWriter(rocksdb::DB& db, std::span<const std::unique_ptr<Handle>> families,
                       std::filesystem::path folder)
    : db_(db), families_(families), folder_(std::move(folder)) {
  remove_drafts();
}

BulkWriter::~BulkWriter() { remove_drafts(); }

bool BulkWriter::has_room() const {
  return std::ranges::all_of(families_, [&](const auto& family) {
    std::string tables;
    return db_.GetProperty(family.get(), "rocksdb.num-files-at-level0", &tables) &&
           std::stoi(tables) < compaction_triggers().slowdown;
  });
}

rocksdb::Status BulkWriter::Put(Handle* family, const rocksdb::Slice& key, const rocksdb::Slice& value) {
  rocksdb::SstFileWriter* draft = nullptr;
  const rocksdb::Status status = open_draft(family, draft);
  return status.ok() ? draft->Put(key, value) : status;
}

rocksdb::Status BulkWriter::Delete(Handle* family, const rocksdb::Slice& key) {
  rocksdb::SstFileWriter* draft = nullptr;
  const rocksdb::Status status = open_draft(family, draft);
  return status.ok() ? draft->Delete(key) : status;
}

rocksdb::Status BulkWriter::commit() {
  std::vector<rocksdb::IngestExternalFileArg> tables;
  for (const auto& [family, draft] : drafts_) {
    if (rocksdb::Status finished = draft->Finish(); !finished.ok()) return finished;
    rocksdb::IngestExternalFileArg& table = tables.emplace_back();
    table.column_family = family;
    table.external_files = {draft_of(family)};
    if (!has_links_.has_value()) has_links_ = can_link(draft_of(family));
    table.options.move_files = *has_links_;
#if ROCKSDB_MAJOR < 9
    table.options.write_global_seqno = false;  // only RocksDB 5 needs it
#endif
  }
  drafts_.clear();
  rocksdb::Status status = db_.IngestExternalFiles(tables);
  remove_drafts();  // those that were copied
  return status;
}

rocksdb::Status BulkWriter::note_commit(bool in_bulk) {
  constexpr int small_commits_after_a_load = 20;
  const bool was_loading = small_commits_left_ > 0;
  small_commits_left_ = in_bulk ? small_commits_after_a_load : std::max(small_commits_left_ - 1, 0);
  if (was_loading == (small_commits_left_ > 0)) return {};
  return put_off_compactions(!was_loading);
}

rocksdb::Status BulkWriter::open_draft(Handle* family, rocksdb::SstFileWriter*& draft) {
  std::unique_ptr<rocksdb::SstFileWriter>& writer = drafts_[family];
  if (writer) {
    draft = writer.get();
    return {};
  }
  rocksdb::Options options = db_.GetOptions(family);
  options.bottommost_compression = rocksdb::kDisableCompressionOption;  // the writer would choose that one
  options.compression_per_level.clear();
  // Most of a new URL's record is its random key. The first compaction compresses the others.
  if (family == families_[url_table].get()) options.compression = rocksdb::kNoCompression;
  writer = std::make_unique<rocksdb::SstFileWriter>(rocksdb::EnvOptions(options), options, family, false);
  draft = writer.get();
  // A draft that is left may be a second name of a table, which must not be overwritten.
  std::filesystem::remove(draft_of(family));
  return draft->Open(draft_of(family));
}

std::filesystem::path BulkWriter::draft_of(const Handle* family) const {
  return folder_ / ("draft-" + family->GetName() + ".tmp");
}

void BulkWriter::remove_drafts() {
  drafts_.clear();
  std::error_code tried_again_later;
  for (const auto& family : families_) std::filesystem::remove(draft_of(family.get()), tried_again_later);
}

// Level 0 is compacted once it has so many tables, or so many bytes.
rocksdb::Status BulkWriter::put_off_compactions(bool is_loading) {
  const int tables = is_loading ? compaction_triggers().in_bulk : compaction_triggers().usual;
  const std::uint64_t bytes = rocksdb::ColumnFamilyOptions().max_bytes_for_level_base * (is_loading ? 4 : 1);
  for (const auto& family : families_) {
    rocksdb::Status status =
        db_.SetOptions(family.get(), {{"level0_file_num_compaction_trigger", std::to_string(tables)},
                                      {"max_bytes_for_level_base", std::to_string(bytes)}});
    if (!status.ok()) return status;
  }
  return {};
}

}  // namespace seine
