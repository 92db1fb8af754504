#include "app/crawl/repair.hpp"

#include <iostream>

#include "app/crawl/open_crawl.hpp"
#include "app/settings/saved_settings.hpp"
#include "base/quantities.hpp"
#include "crawler/replay.hpp"
#include "frontier/partition/replay.hpp"
#include "frontier/service/lease_service.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

CrawlFolder repairable(const std::string& dir) {
  CrawlFolder folder{dir};
  if (!fs::exists(folder.path)) throw UsageError("no such directory: " + printable(dir));
  if (NodeFile::read(folder))
    throw UsageError(printable(dir) +
                     " belongs to a cluster node. Its state is in Redis, and cannot be repaired");
  if (!has_rocks_store(folder.state()) && !fs::exists(folder.archive()) && !fs::exists(folder.log()))
    throw UsageError(printable(dir) + " is not a crawl directory: it has no state/, warc/ or crawl.jsonl");
  return folder;
}

// Where nothing tells the crawl's rules, it follows no link of its own accord. The next run is then wider,
// and reads the links under the rules that it is given.
FrontierOptions options_without_settings(const Store& store) {
  if (const auto manifest = read_manifest(store)) return options_of_last_run(store, *manifest);
  FrontierOptions options;
  options.rules.scope = ScopeKind::prefix;
  options.rules.max_depth = 0;
  options.rules.downloads = {.known = true, .max_body = FetchOptions().max_body};
  return options;
}

// Seeds that were still queued are in neither the archive nor the log. Returns whether all could be read.
bool salvage_seeds(const Store& damaged, Partition& partition) {
  bool whole = true;
  const auto read_until_damaged = [&](const auto& read) {
    try {
      read();
    } catch (const DamagedStore&) {
      whole = false;
    }
  };
  read_until_damaged([&] {
    damaged.scan(Table::hosts, [&](Key, std::string_view bytes) {
      const Host host{{}, decode<HostRecord>(bytes)};
      const SeedSource source = host.record.trusted ? SeedSource::command_line : SeedSource::list;
      read_until_damaged([&] {
        UrlQueues::for_each(damaged, host.record, [&](const QueueEntry& entry) {
          const std::string url = host.record.url_of(entry);
          if (entry.depth > 0 || !entry.via.empty() || has_url(partition.state(), url)) return;
          partition.offer(std::array<std::string_view, 1>{url}, source, {&entry.metadata, 1});
          commit_if_full(partition.state());
        });
      });
    });
  });
  return whole;
}

// Nothing can rebuild these. The sites set new ones.
void repair_cookies(const fs::path& folder, Console& console) {
  if (!has_rocks_store(folder)) return;
  StoreRepair repairing(folder);
  if (!repairing.damage().empty())
    console.warn(repairing.damage() + ". The crawl will resume without the cookies that servers had set.");
  repairing.finish();
}

}  // namespace

void repair(const std::string& dir) {
  const CrawlFolder folder = repairable(dir);
  const std::optional<CrawlSettings> kept = read_saved_settings(folder);
  const CrawlSettings settings = kept.value_or(default_crawl_settings());
  stop_at_once_on_signal(true);
  Console console(false);

  StoreRepair repairing(folder.state());
  const bool is_new = !repairing.store().manifest();
  if (!repairing.damage().empty())
    console.warn(repairing.damage() + ". It was moved to " + repairing.damaged_folder().string() +
                 ", and a new one is being built.");
  Replayed replayed;
  UrlStats urls;
  bool has_all_seeds = !is_new;
  {
    CrawlSettings for_frontier = settings;
    if (settings.command == Command::serve) set_for_outside_clients(for_frontier.frontier);
    FrontierOptions options =
        kept ? frontier_options(for_frontier, open_blocklist(settings, folder, console), console)
             : options_without_settings(repairing.store());
    options.skip_log = SkipLog::none;

    const SystemClock clock;
    CrawlFiles files(folder, {});
    Partition partition(repairing.store(), clock, std::move(options), &files);
    if (const auto damaged = is_new ? repairing.open_damaged() : nullptr)
      has_all_seeds = salvage_seeds(*damaged, partition);
    ReadingOptions reading = settings.crawler.reading;
    reading.archive = folder.archive();
    const PageReader reader(reading, settings.crawler.fetching);
    replayed = replay_all(partition, folder, reader, [&](std::uint64_t pages) {
      if (pages % 64 == 0 && console.status_due(10s))
        console.status("Reading the archive: " + show_counted(pages, "page"));
    });
    commit(partition.state());
    files.end_logs();
    partition.close();
    urls = partition.reader().progress().stats.urls;
  }
  repair_cookies(folder.state() / "cookies", console);
  repairing.finish();
  console.clear_status();

  std::cout << "Repaired " << printable(dir) << ": " << show_counted(replayed.pages, "page was", "pages were")
            << " restored from the archive. The crawl has " << show_counted(urls.fetched, "URL")
            << " fetched and " << show_count(urls.queued) << " queued.\n";
  if (is_new && !fs::exists(folder.archive())) {
    std::cout << "There is no archive to read links from, so the pages in the log are queued again.\n";
  }
  if (replayed.bad_lines > 0)
    std::cout << show_counted(replayed.bad_lines, "line") << " of " << printable(folder.log().string())
              << " could not be read.\n";
  std::cout << (has_all_seeds && kept ? "To resume, run the same command as before, or just pass --dir.\n"
                                      : "To resume, run the original command with its seeds and flags. Seeds "
                                        "that were never fetched may be missing.\n");
}

}  // namespace seine
