#pragma once

#include <filesystem>
#include <optional>

#include "crawler/archive/archive.hpp"
#include "frontier/journal.hpp"
#include "storage/append_file.hpp"

namespace seine {

// The parts of a crawl folder.
struct CrawlFolder {
  std::filesystem::path path;

  std::filesystem::path log() const { return path / "crawl.jsonl"; }
  std::filesystem::path archive() const { return path / "warc"; }
  std::filesystem::path state() const { return path / "state"; }
};

// The crawl log and the archive, kept in step with the frontier's commits. The log is written only
// here, so it has each committed fetch exactly once.
class CrawlFiles final : public Journal {
 public:
  CrawlFiles(CrawlFolder folder, ArchiveOptions options)
      : folder_(std::move(folder)), options_(std::move(options)) {}

  void open(std::string_view mark) override;
  std::string sync(std::span<const Report>) override;

  // Once open.
  Archive& archive() { return archive_.value(); }

 private:
  CrawlFolder folder_;
  ArchiveOptions options_;
  std::optional<AppendFile> log_;
  std::optional<Archive> archive_;
};

}  // namespace seine
