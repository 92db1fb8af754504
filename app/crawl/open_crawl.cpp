#include "app/crawl/open_crawl.hpp"

#include <fstream>

#include "app/crawl/notices.hpp"
#include "app/crawl/page_table.hpp"
#include "app/exit.hpp"
#include "base/quantities.hpp"
#include "crawler/replay.hpp"
#include "frontier/cluster/node.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

constexpr std::uint64_t most_bad_lines_shown = 20;

bool is_someone_elses_report(const CrawlFolder& folder) {
  if (!std::filesystem::is_regular_file(folder.report())) return false;
  if (has_rocks_store(folder.state()) || NodeFile::read(folder)) return false;
  std::ifstream report(folder.report());
  std::string start(4096, '\0');
  report.read(start.data(), static_cast<std::streamsize>(start.size()));
  return start.find("<title>seine") == std::string::npos;
}

// Before anything is made, so that a usage error leaves no directory behind.
CrawlFolder checked(CrawlFolder folder, const std::vector<std::string>& blocklists) {
  for (const std::string& path : blocklists) {
    if (!std::filesystem::exists(path)) throw UsageError("--blocklist: no such file: " + printable(path));
    if (!std::filesystem::is_regular_file(path))
      throw UsageError("--blocklist: " + printable(path) + " must be a file, not a directory or a pipe");
  }
  if (std::filesystem::is_regular_file(folder.path))
    throw UsageError(printable(folder.path.string()) + " is a file, but --dir must be a directory");
  if (is_someone_elses_report(folder))
    throw UsageError("the crawl would overwrite " + printable(folder.report().string()) +
                     ". Move it, or use another --dir");
  return folder;
}

ArchiveOptions archive_options(const CrawlSettings& settings) {
  ArchiveOptions options = settings.archive_options;
  options.user_agent = settings.crawler.fetching.user_agent;
  options.tracks_commits = !settings.cluster.redis;
  return options;
}

std::unique_ptr<Store> open_own_store(const CrawlFolder& folder, Console& console) {
  if (const auto node = NodeFile::read(folder)) {
    throw UsageError(printable(folder.path.string() +
                               " belongs to a cluster node. To resume it, add --cluster " + node->redis +
                               " --name " + node->name));
  }
  if (!has_rocks_store(folder.state()) && std::filesystem::exists(folder.archive())) {
    console.warn(folder.path.string() +
                 " has an archive but no state/, so a new crawl is starting. To resume the earlier crawl "
                 "instead, stop this run and use `seine repair " +
                 folder.path.string() + "`.");
  }
  return open_rocks_store(folder.state());
}

}  // namespace

std::shared_ptr<const Blocklist> open_blocklist(const CrawlSettings& settings, const CrawlFolder& folder,
                                                Console& console) {
  const std::vector<std::string>& lists = settings.blocklists;
  if (lists.empty()) return nullptr;
  std::uint64_t bad_lines = 0;
  Blocklist::Handlers handlers;
  handlers.bad_line = [&](const Blocklist::BadLine& line) {
    if (++bad_lines > most_bad_lines_shown) return;
    console.warn(line.list.string() + ", line " + std::to_string(line.number) + ": " +
                 std::string(line.fault) + ": " + std::string(line.text));
  };
  handlers.progress = [&](std::uint64_t lines) {
    if (console.status_due(std::chrono::seconds(5)))
      console.status("Indexing the blocklist: " + show_count(lines) + " lines");
  };
  auto blocklist = std::make_shared<Blocklist>(std::vector<std::filesystem::path>(lists.begin(), lists.end()),
                                               folder.state() / "blocklist", handlers);
  console.info(
      "The blocklist has " + show_counted(blocklist->entries(), "entry", "entries") +
      (blocklist->reused() ? ", from its saved index" : "") +
      (bad_lines > 0 ? "; " + show_counted(bad_lines, "line was", "lines were") + " not understood." : "."));
  return blocklist;
}

OpenCrawl::OpenCrawl(CrawlFolder folder, const CrawlSettings& settings, Console& console, NodeHooks hooks) try
    : folder_(checked(std::move(folder), settings.blocklists)),
      membership_(settings.cluster.redis ? std::make_unique<Membership>(folder_, settings, console)
                                         : nullptr),
      store_(membership_ ? nullptr : open_own_store(folder_, console)),
      disk_(folder_.path, settings.disk_reserve, console),
      blocklist_(open_blocklist(settings, folder_, console)),
      files_(folder_, archive_options(settings)),
      frontier_(start(frontier_options(settings, std::move(blocklist_), console))),
      dispatcher_(frontier_, std::move(hooks)) {
  if (membership_) return;
  ReadingOptions reading = settings.crawler.reading;
  reading.archive = folder_.archive();
  const PageReader reader(reading, settings.crawler.fetching);
  if (const std::uint64_t pages = replay_uncommitted(*frontier_.single_partition(), files_, folder_, reader))
    console.info("Recovered " + show_counted(pages, "page") +
                 " that the last run archived just before it stopped.");
} catch (const PrefixScopeUnavailable&) {
  throw UsageError(
      "--scope cannot change to prefix, because this crawl began with another scope. Use --include to "
      "narrow it, or start a new crawl with another --dir");
} catch (const std::invalid_argument& error) {
  throw UsageError(error.what());
}

OpenCrawl::~OpenCrawl() = default;

FrontierOptions frontier_options(const CrawlSettings& settings, std::shared_ptr<const Blocklist> blocklist,
                                 Console& console) {
  FrontierOptions options = settings.frontier;
  options.notify = [&console](const Notice& notice) {
    const bool is_expected =
        notice.kind == Notice::filter_converted || notice.kind == Notice::unrendered_pages_requeued;
    is_expected ? console.info(describe(notice)) : console.warn(describe(notice));
  };
  options.rules.blocklist = std::move(blocklist);
  options.revisits = revisit_bounds(settings);
  if (!options.politeness.outside_clients && !settings.cluster.redis) {
    const FetchOptions& fetching = settings.crawler.fetching;
    options.rules.downloads = {true, settings.crawler.reading.assets, fetching.types, fetching.max_body,
                               fetching.allow_private};
  }
  if (settings.log_skips) options.skip_log = SkipLog::without_repeats;
  if (settings.log_repeats) options.skip_log = SkipLog::all;
  return options;
}

Runtime& OpenCrawl::start(FrontierOptions options) {
  if (!membership_) return runtime_.emplace(*store_, clock_, std::move(options), &files_);
  node_ = membership_->start_node(std::move(options), files_);
  return node_->runtime();
}

LiveCrawl OpenCrawl::live(RunControl& control, const CrawlSettings& settings, RunKind kind) {
  return {.frontier = frontier_,
          .control = control,
          .folder = folder_.path,
          .filter_memory_limit = settings.frontier.filter.memory_limit,
          .disk_reserve = disk_.reserve(),
          .kind = kind,
          .budgets = settings.frontier.budgets,
          .list_pages = [this, kind](const PageQuery& query) {
            if (kind == RunKind::client_queues || frontier_.waits_for_store()) return PageList();
            return list_pages(membership_ ? static_cast<const Store&>(*cluster()) : *store_,
                              folder_.archive(), archive_id(), query);
          }};
}

void OpenCrawl::close() {
  if (!membership_) {
    frontier_.sync();
    files_.end_logs();
  }
  frontier_.close();
  files_.archive().finish();
}

}  // namespace seine
