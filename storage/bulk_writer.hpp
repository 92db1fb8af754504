// Many changes to RocksDB at once, round its write-ahead log and its memtables. They are written as one
// sorted table for each column family, and those are added to the database in one atomic step.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
class Slice;
class SstFileWriter;
class Status;
}  // namespace rocksdb

namespace seine {

// One thread at a time may write. `has_room` and `note_commit` are for the one that commits.
class BulkWriter {
 public:
  using Handle = rocksdb::ColumnFamilyHandle;

  // Drafts are kept in `folder`, which is on the database's file system. Those of a crash are removed.
  BulkWriter(rocksdb::DB&, std::span<const std::unique_ptr<Handle>>, std::filesystem::path folder);
  ~BulkWriter();

  // False while compaction is far behind. RocksDB then has to slow the writer, which it does only for the
  // log.
  bool has_room() const;

  // As in a WriteBatch, but each family's keys must come in ascending order.
  rocksdb::Status Put(Handle*, const rocksdb::Slice& key, const rocksdb::Slice& value);
  rocksdb::Status Delete(Handle*, const rocksdb::Slice& key);
  // Atomic, and durable on return.
  rocksdb::Status commit();
  // Call before each commit of the store. It puts compactions off while a bulk load lasts.
  rocksdb::Status note_commit(bool in_bulk);

 private:
  rocksdb::Status open_draft(Handle*, rocksdb::SstFileWriter*&);
  std::filesystem::path draft_of(const Handle*) const;
  void remove_drafts();
  rocksdb::Status put_off_compactions(bool is_loading);

  rocksdb::DB& db_;
  const std::span<const std::unique_ptr<Handle>> families_;
  const std::filesystem::path folder_;
  std::map<Handle*, std::unique_ptr<rocksdb::SstFileWriter>> drafts_;
  std::optional<bool> has_links_;  // the file system; known from the first commit on
  int small_commits_left_ = 0;     // until the load counts as over
};

}  // namespace seine
