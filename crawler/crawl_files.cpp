#include "crawler/crawl_files.hpp"

#include <spdlog/fmt/fmt.h>

#include <charconv>
#include <unordered_set>

#include "base/ascii.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

constexpr std::uint64_t whole_log = UINT64_MAX;

std::uint64_t take_length(std::string_view& mark) {
  std::uint64_t length = whole_log;  // a log that a new crawl finds is somebody's
  const std::string_view digits = ascii::take_until(mark, ' ');
  std::from_chars(digits.begin(), digits.end(), length);
  return length;
}

// Only a last line that has no end, and that no commit covers, is cut off.
void open_log(std::optional<AppendFile>& log, const std::filesystem::path& path, std::uint64_t committed) {
  std::uint64_t kept = std::filesystem::exists(path) ? std::filesystem::file_size(path) : 0;
  std::ifstream file(path, std::ios::binary);
  const auto ends_a_line = [&] {
    return kept == 0 || file.seekg(static_cast<std::streamoff>(kept - 1)).get() == '\n';
  };
  while (kept > committed && !ends_a_line() && file) --kept;
  const bool is_open_ended = !ends_a_line();
  log.emplace(path, kept);
  if (is_open_ended) log->append("\n");
}

void append_durably(AppendFile& log, const std::filesystem::path& path, std::string_view lines) {
  log.append(lines);
  log.sync();
  if (log.was_deleted())
    throw std::runtime_error(path.string() + " was deleted while the crawl was writing to it");
}

}  // namespace

// A mark is the lengths of the two logs and the archive's own mark, with spaces between. After a clean stop
// the lengths are "-".
JournalMark JournalMark::parse(std::string_view text) {
  JournalMark mark{take_length(text), take_length(text)};
  mark.archive_text = text;
  mark.archive = ArchiveMark::parse(text);
  return mark;
}

void CrawlFiles::open(std::string_view whole_mark) {
  const JournalMark mark = JournalMark::parse(whole_mark);
  committed_log_bytes_ = mark.log_bytes;
  committed_archive_ = mark.archive;
  archive_.emplace(folder_.archive(), options_, mark.archive_text);
  if (options_.tracks_commits && !mark.archive_text.empty()) {
    mark_to_keep_ = whole_mark;
    if (committed_log_bytes_ == whole_log && uncommitted_answers().next())
      throw DamagedStore(folder_.state(), "it is older than the archive in " + folder_.archive().string());
  }
  open_log(log_, folder_.log(), committed_log_bytes_);
  if (std::filesystem::exists(folder_.skips())) open_log(skips_, folder_.skips(), mark.skips_bytes);
}

CrawlLogReader CrawlFiles::uncommitted_lines() const { return {folder_.log(), committed_log_bytes_}; }

ArchivedAnswers CrawlFiles::uncommitted_answers() const { return {folder_.archive(), committed_archive_}; }

void CrawlFiles::end_replay(Repeats repeats) {
  const std::scoped_lock lock(mutex_);
  mark_to_keep_.reset();
  repeats_ = std::move(repeats);
}

// The skips go first, so that a page whose line is there has them all.
void CrawlFiles::write_logs(const JournalEntries& entries) {
  std::string reports;
  std::unordered_set<std::string_view> repeated;
  for (const Report& report : entries.reports) {
    if (report.outcome.logged) continue;
    if (!repeats_.empty() && repeats_.extract({report.url, report.outcome.status})) {
      repeated.insert(report.url);
    } else {
      reports.append(log_line(report)) += '\n';
    }
  }
  std::string skips;
  for (const SkippedLink& skip : entries.skips) {
    if (!repeated.contains(skip.via)) skips.append(log_line(skip)) += '\n';
  }
  if (!skips.empty())
    append_durably(skips_ ? *skips_ : skips_.emplace(folder_.skips(), 0), folder_.skips(), skips);
  append_durably(*log_, folder_.log(), reports);
}

std::string CrawlFiles::sync(const JournalEntries& entries) {
  const std::scoped_lock lock(mutex_);
  std::vector<ArchiveLocation> committed;
  committed.reserve(entries.archived.size());
  for (const ArchivePlace& place : entries.archived) committed.push_back({place.file, place.offset});
  cookies_.sync();
  // The archive goes first, so that no line tells of an answer that a power cut takes away.
  const std::string archive_mark = archive_->sync(committed);
  write_logs(entries);
  if (mark_to_keep_) return *mark_to_keep_;
  if (logs_have_ended_) return "- - " + archive_mark;
  return fmt::format("{} {} {}", log_->length(), skips_ ? skips_->length() : 0, archive_mark);
}

}  // namespace seine
