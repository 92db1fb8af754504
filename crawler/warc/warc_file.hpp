#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/append_file.hpp"
#include "crawler/warc/archive.hpp"
#include "crawler/warc/exchange_records.hpp"

namespace seine {

// One WARC file that is being written, and the journal of its index.
// For one thread at a time, except that `sync` and `check_present` may run beside `append`.
class WarcFile {
 public:
  // Creates the file, with a warcinfo record that names `crawl`.
  WarcFile(std::filesystem::path folder, std::uint32_t number, std::string_view crawl,
           const ArchiveOptions& options, std::chrono::system_clock::time_point time);

  // Appends all or, once the next call has cleaned up, nothing.
  ArchiveLocation append(const ExchangeRecords& records);
  void sync() const;
  // Throws ArchiveDeleted. A file that has lost its name goes on taking writes, which nobody can read.
  void check_present() const;
  // After the last `append`: syncs the file, and turns its journal into its index.
  void seal();

  std::uint32_t number() const { return number_; }
  std::uint64_t length() const { return length_; }
  std::uint64_t journal_length() const { return journal_length_; }

  // The crawl that a file's warcinfo record names. Empty if there is no such file or record.
  static std::string crawl_of(const std::filesystem::path& folder, std::uint32_t number);

 private:
  void undo_failed_append();

  std::filesystem::path folder_;
  std::uint32_t number_;
  std::uint64_t length_ = 0;
  std::uint64_t journal_length_ = 0;
  bool torn_ = false;
  // The journal is created first, so that no unclosed file is ever without one.
  AppendFile journal_, warc_;
};

}  // namespace seine
