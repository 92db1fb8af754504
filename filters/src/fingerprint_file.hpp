// The hashes of a filter's keys, on disk. docs/internals/filters.md gives the format.
//
// They are appended in runs, each grouped by shard, so that one shard can be read without the others. The
// file is open only during a call, since a cluster node has many. One thread at a time may use it.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core.hpp"
#include "os_file.hpp"

namespace seine::detail {

class FingerprintFile {
 public:
  // What a file is made with.
  struct Label {
    std::uint32_t shards;
    std::uint32_t key_form;
    std::uint64_t seed;
  };
  struct Run {
    std::uint64_t offset;
    std::uint64_t keys;
    std::uint64_t mark;  // a digest of the file up to the run's end
  };

  // A file that exists keeps its own label. Drops what a crash left of runs that were never synced, and
  // throws BadFilterFile for any other damage that the runs' headers show.
  FingerprintFile(std::filesystem::path path, const Label& label);

  const Label& label() const { return label_; }
  std::span<const Run> runs() const { return runs_; }
  std::uint64_t mark() const { return runs_.empty() ? label_checksum() : runs_.back().mark; }
  // How many runs there were when `mark` returned this, or nothing if they are not all here.
  std::optional<std::size_t> runs_at(std::uint64_t mark) const;

  // Adds a run of fewer than 2^32 keys, and reorders them. After a failure the runs are as they were.
  void append(std::span<Hash128> keys);
  // Throws BadFilterFile rather than hand out damaged keys.
  void read(std::span<const Run> runs, std::size_t shard, const KeySink& take) const;
  void truncate(std::size_t runs);
  // Once the disk has failed a sync, every later one throws too, since the system may have dropped the
  // writes.
  void sync();

 private:
  std::uint64_t label_checksum() const;
  std::uint64_t end() const;
  std::uint64_t run_header_bytes() const;
  void write_header(OsFile& file, std::uint64_t synced);
  bool read_next_run(const OsFile& file);
  bool read_segment(const OsFile& file, const Run& run, std::size_t shard, std::vector<Hash128>& keys) const;
  void sync(OsFile& file);
  [[noreturn]] void refuse(const std::string& fault) const;

  std::filesystem::path path_;
  Label label_;
  std::vector<Run> runs_;
  std::uint64_t synced_ = 0;  // bytes
  std::exception_ptr failed_sync_;
};

}  // namespace seine::detail
