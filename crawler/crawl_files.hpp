#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>

#include "base/append_file.hpp"
#include "crawler/crawl_log.hpp"
#include "crawler/fetch/cookie_store.hpp"
#include "crawler/warc/archive.hpp"
#include "crawler/warc/recovery.hpp"
#include "frontier/model/journal.hpp"
#include "storage/crawl_folder.hpp"

namespace seine {

// How much of the logs and the archive a commit covers.
struct JournalMark {
  static JournalMark parse(std::string_view);

  std::uint64_t log_bytes;  // the largest number stands for all
  std::uint64_t skips_bytes;
  std::string archive_text;
  ArchiveMark archive;
};

// The logs and the archive, kept in step with the frontier's commits. No whole line or record is ever
// removed: what a crash leaves beyond the last commit is replayed into the frontier.
class CrawlFiles final : public Journal {
 public:
  // A fetch that is in the log, and has to be made again since the archive does not have it.
  using Repeats = std::multiset<std::pair<std::string, std::uint16_t>>;  // URL and status

  // The caller replays if `options.tracks_commits`.
  CrawlFiles(CrawlFolder folder, ArchiveOptions options)
      : folder_(std::move(folder)), options_(std::move(options)) {}

  // Throws DamagedStore if the mark is from before a clean stop, and the archive has grown since.
  void open(std::string_view mark) override;
  std::string sync(const JournalEntries&) override;

  // What no commit holds. Until `end_replay`, each commit keeps the mark that the files were opened with.
  CrawlLogReader uncommitted_lines() const;
  ArchivedAnswers uncommitted_answers() const;
  // Where one of the `repeats` ends as it did before, it gets no second line.
  void end_replay(Repeats repeats);

  // Call when the last fetch is committed. Later marks have no line replayed, whatever the user then puts
  // in the place of the logs.
  void end_logs() { logs_have_ended_ = true; }

  // Once open.
  Archive& archive() { return archive_.value(); }
  CookieStore& cookies() { return cookies_; }

 private:
  void write_logs(const JournalEntries&);

  CrawlFolder folder_;
  ArchiveOptions options_;
  std::optional<AppendFile> log_;
  std::optional<AppendFile> skips_;  // made when the first skip is logged
  std::optional<Archive> archive_;
  CookieStore cookies_{folder_.state() / "cookies"};
  std::atomic<bool> logs_have_ended_ = false;
  std::uint64_t committed_log_bytes_ = 0;  // these two at the opening
  ArchiveMark committed_archive_;

  std::mutex mutex_;  // guards this block
  std::optional<std::string> mark_to_keep_;
  Repeats repeats_;
};

}  // namespace seine
