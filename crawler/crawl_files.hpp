#pragma once

#include <atomic>
#include <filesystem>
#include <optional>

#include "crawler/archive/archive.hpp"
#include "crawler/fetch/cookie_store.hpp"
#include "frontier/journal.hpp"
#include "storage/append_file.hpp"

namespace seine {

// The parts of a crawl folder.
struct CrawlFolder {
  std::filesystem::path path;

  std::filesystem::path log() const { return path / "crawl.jsonl"; }
  std::filesystem::path skips() const { return path / "skips.jsonl"; }
  std::filesystem::path archive() const { return path / "warc"; }
  std::filesystem::path report() const { return path / "report.html"; }
  std::filesystem::path state() const { return path / "state"; }
};

// The logs and the archive, kept in step with the frontier's commits. The logs are written only
// here, so they have each committed fetch or skip exactly once.
class CrawlFiles final : public Journal {
 public:
  CrawlFiles(CrawlFolder folder, ArchiveOptions options)
      : folder_(std::move(folder)), options_(std::move(options)) {}

  void open(std::string_view mark) override;
  std::string sync(std::span<const Report>, std::span<const SkippedLink>) override;

  // Call when the last fetch is committed. Later marks keep the logs whole, whatever the user then puts
  // there.
  void end_logs() { logs_have_ended_ = true; }

  // Once open.
  Archive& archive() { return archive_.value(); }
  CookieStore& cookies() { return cookies_; }

 private:
  CrawlFolder folder_;
  ArchiveOptions options_;
  std::optional<AppendFile> log_;
  std::optional<AppendFile> skips_;  // made when the first skip is logged
  std::optional<Archive> archive_;
  CookieStore cookies_{folder_.state() / "cookies"};
  std::atomic<bool> logs_have_ended_ = false;
};

}  // namespace seine
