// The store is read first. The logs and the archive only grow, so they then hold all that it refers to.
#include "app/crawl/backup.hpp"

#include <sys/stat.h>

#include <iostream>

#include "app/crawl/client_crawl_folders.hpp"
#include "app/crawl/stored_crawl.hpp"
#include "app/settings/settings_file.hpp"
#include "base/file_stamp.hpp"
#include "base/quantities.hpp"
#include "crawler/warc/cdxj.hpp"
#include "crawler/warc/warc_record.hpp"
#include "frontier/admission/filter_files.hpp"
#include "storage/rocks_store.hpp"
#include "storage/store_copy.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t copied_piece_bytes = 1 << 20;

// A file that a running crawl may delete at any moment. Once it is open, it stays readable.
class SourceFile {
 public:
  explicit SourceFile(const fs::path& path) {
    try {
      file_ = File(path);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::no_such_file_or_directory) throw;
    }
  }

  bool exists() const { return file_.is_open(); }

  void copy_to(const fs::path& path, std::uint64_t most_bytes = UINT64_MAX) const {
    if (!exists()) return;
    const File copy = create_like(path);
    std::string piece;
    for (std::uint64_t at = 0, size = std::min(file_.size(), most_bytes); at < size; at += piece.size()) {
      read(at, size, piece);
      copy.write(at, piece);
    }
    copy.sync();
  }

  // For a log whose writer overwrites zeros. From the end backwards, no entry is copied without those before
  // it.
  void copy_backwards_to(const fs::path& path) const {
    const File copy = create_like(path);
    std::string piece;
    std::string again;
    for (std::uint64_t end = file_.size(); end > 0; end -= piece.size()) {
      const std::uint64_t at = end - std::min(end, copied_piece_bytes);
      for (read(at, end, again), piece.clear(); piece != again; read(at, end, again)) piece = again;
      copy.write(at, piece);
    }
    copy.sync();
  }

 private:
  File create_like(const fs::path& path) const {
    File copy(path, O_WRONLY | O_CREAT | O_EXCL);
    struct stat status {};
    if (::fstat(file_.descriptor(), &status) == 0) ::fchmod(copy.descriptor(), status.st_mode & ACCESSPERMS);
    return copy;
  }

  void read(std::uint64_t at, std::uint64_t end, std::string& piece) const {
    piece.resize(std::min(end - at, copied_piece_bytes));
    file_.read(at, piece.data(), piece.size());
  }

  File file_;
};

std::vector<fs::path> names_in(const fs::path& folder) {
  std::vector<fs::path> names;
  if (!fs::is_directory(folder)) return names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.is_directory()) names.push_back(entry.path().filename());
  }
  return names;
}

void copy_archive(const fs::path& from, const fs::path& to, const JournalMark& mark, Console& console) {
  std::uint64_t files = 0;
  for (const fs::path& name : names_in(from)) {
    const std::string text = name;
    const auto number = warc_number(text.substr(0, text.find('.')) + ".warc.gz");
    // A file that was moved away may have left its index.
    const bool is_first_of_its_kind =
        number && (text == warc_name(*number) ||
                   (from / name == index_path(from, *number) && !fs::exists(from / warc_name(*number))));
    if (!is_first_of_its_kind || *number > mark.archive.file) continue;
    if (files++ == 0) create_folders(to);
    if (console.status_due(std::chrono::seconds(10)))
      console.status("Copying the archive: " + show_counted(files, "file"));
    // A file is open as long as it has a journal. Its index is written before that is removed.
    const SourceFile journal(journal_path(from, *number));
    journal.copy_to(journal_path(to, *number));
    if (!journal.exists()) SourceFile(index_path(from, *number)).copy_to(index_path(to, *number));
    SourceFile(from / warc_name(*number))
        .copy_to(to / warc_name(*number),
                 journal.exists() && *number == mark.archive.file ? mark.archive.length : UINT64_MAX);
  }
  if (files > 0) sync_folder(to);
}

// The catalog names the snapshots and the first log. While it stays the same, none of those is deleted.
void copy_named_filters(const fs::path& from, const fs::path& to) {
  constexpr int most_attempts = 20;
  if (!fs::exists(from / "catalog")) return;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const auto before = FileStamp::of(from / "catalog");
    // Later logs first, for the reason that each is copied backwards. A longer name has a higher number.
    const auto is_later = [](const std::string& a, const std::string& b) {
      return std::pair(a.size(), a) > std::pair(b.size(), b);
    };
    std::map<fs::path, SourceFile, decltype(is_later)> files;
    for (const fs::path& name : names_in(from)) files.emplace(name, from / name);
    if (FileStamp::of(from / "catalog") != before) continue;
    create_folders(to);
    for (const auto& [name, file] : files) {
      if (file.exists())
        name.extension() == ".log" ? file.copy_backwards_to(to / name) : file.copy_to(to / name);
    }
    return sync_folder(to);
  }
  throw std::runtime_error("the named filters keep changing. Try again");
}

// Returns the statistics of the copy.
Stats copy_crawl(const CrawlFolder& from, const CrawlFolder& to, Console& console) {
  const StoredCrawl crawl(from.path);
  const fs::path filter_path = filter_file(*crawl.store, crawl.manifest.filter.file);
  const SourceFile filter(filter_path);
  const fs::path cookie_folder = from.state() / "cookies";
  const auto cookies = has_rocks_store(cookie_folder) ? read_rocks_store(cookie_folder) : nullptr;

  console.status("Copying the database");
  copy_store(*crawl.store, create_folders(to.path) / "state");
  filter.copy_to(to.state() / filter_path.filename());
  if (cookies) {
    fs::permissions(create_folders(to.state() / "cookies"), fs::perms::owner_all);
    copy_store(*cookies, to.state() / "cookies");
  }
  // The filter's fingerprints and the blocklist's index are made again when they are needed.
  for (const fs::path& name : names_in(from.state())) {
    if (name == "history.json" || name.extension() == ".request")
      SourceFile(from.state() / name).copy_to(to.state() / name);
  }
  for (const fs::path& name : names_in(from.state() / "seeds")) {
    if (name.extension() == ".tsv")
      SourceFile(from.state() / "seeds" / name).copy_to(create_folders(to.state() / "seeds") / name);
  }
  if (fs::exists(to.state() / "seeds")) sync_folder(to.state() / "seeds");
  sync_folder(to.state());

  const JournalMark mark = JournalMark::parse(crawl.manifest.journal_mark);
  SourceFile(from.log()).copy_to(to.log(), mark.log_bytes);
  SourceFile(from.skips()).copy_to(to.skips(), mark.skips_bytes);
  copy_archive(from.archive(), to.archive(), mark, console);
  for (const fs::path& file : {SettingsFile::path_in(from), from.report()})
    SourceFile(file).copy_to(to.path / file.filename());
  copy_named_filters(from.named_filters(), to.named_filters());
  sync_folder(to.path);
  return crawl.manifest.stats;
}

void check_backup(const CrawlFolder& source, const fs::path& target) {
  if (NodeFile::read(source)) {
    throw UsageError(printable(source.path.string()) +
                     " belongs to a cluster node, whose crawl is in Redis. Back up Redis, and then copy each "
                     "node's directory");
  }
  const StoredCrawl is_a_crawl(source.path);
  if (target.empty() || (fs::exists(target) && (!fs::is_directory(target) || !fs::is_empty(target))))
    throw UsageError('"' + printable(target.string()) +
                     "\" is not empty. The backup needs a new or empty directory");
  if (*fs::weakly_canonical(fs::absolute(target)).lexically_relative(fs::canonical(source.path)).begin() !=
      "..")
    throw UsageError("the backup cannot lie inside the crawl's directory");
}

}  // namespace

void back_up(const std::string& dir, const std::string& target) {
  const CrawlFolder source{dir};
  check_backup(source, target);
  Console console(isatty(STDERR_FILENO) != 1);
  // Until it is whole, nothing can take it for a crawl.
  const CrawlFolder copy{create_folders(target) / "incomplete"};
  fs::permissions(target, fs::status(dir).permissions() & fs::status(target).permissions());
  Stats stats;
  try {
    stats = copy_crawl(source, copy, console);
    for (const std::string& id : client_crawl_ids(source))
      stats += copy_crawl(client_crawl_folder(source, id), client_crawl_folder(copy, id), console);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove_all(copy.path, ignored);
    throw;
  }
  const std::vector<fs::path> parts(fs::directory_iterator(copy.path), {});
  for (const bool is_state : {false, true}) {
    for (const fs::path& part : parts) {
      if ((part == copy.state()) == is_state) fs::rename(part, target / part.filename());
    }
    sync_folder(target);
  }
  fs::remove(copy.path);
  console.clear_status();
  std::cout << "Copied " << printable(dir) << " to " << printable(target) << ", with "
            << show_counted(stats.urls.fetched, "URL") << " fetched and "
            << show_count(stats.urls.queued + stats.urls.in_flight) << " queued.\n";
}

}  // namespace seine
