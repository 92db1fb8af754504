// A crawl's WARC 1.1 files and their indexes. docs/reference/crawl-directory.md describes what is written.
//
// The archive has no commit of its own. `sync` returns a mark, the crawl stores that in its commit, and the
// next run hands it back, to learn which answers no commit holds. No whole record is ever removed.
//
// `add` may be called from any number of threads, and `sync` from another beside them. One process at a time
// may write to a folder. A write that fails throws std::system_error, leaves no trace, and may be tried
// again; once a sync has failed, every later one fails too.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "crawler/warc/exchange.hpp"

namespace seine {

struct ArchiveOptions {
  // A file takes no more records once it has this size.
  std::uint64_t rotation_bytes = 1'000'000'000;
  // For each file's warcinfo record.
  std::string software = "seine";
  std::string user_agent;
  // Whether a mark lists the answers before it that `sync` has not been told are in a commit.
  bool tracks_commits = false;
};

// The folder, or the file that is being written, is gone.
struct ArchiveDeleted : std::runtime_error {
  explicit ArchiveDeleted(const std::filesystem::path& path)
      : std::runtime_error(path.string() + " was deleted or moved while the crawl was writing to it") {}
};

class Archive {
 public:
  // `mark` is the last that was committed, or empty for a new crawl. Files that a crash left open are closed.
  // Nothing is created before the first `add`.
  Archive(const std::filesystem::path& folder, ArchiveOptions options, std::string_view mark);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  // Leaves the files as a crash would; the next run repairs them.
  ~Archive();

  // `read_page` can read the location as soon as this returns.
  ArchiveLocation add(const Exchange& exchange);
  // Makes all that was added survive a power cut, and returns a short line of ASCII that covers it.
  // It also writes the index of each file that has become full. The commit that gets the mark holds the
  // answers at `committed`. Throws ArchiveDeleted.
  std::string sync(std::span<const ArchiveLocation> committed = {});
  // Syncs, closes the present file and writes its index. Marks stay good; a later `add` begins a new file.
  void finish();

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace seine
