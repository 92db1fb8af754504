#include "app/crawl/open_crawl.hpp"

#include <iostream>

#include "app/crawl/seed_intake.hpp"
#include "app/exit.hpp"
#include "app/quantities.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

constexpr std::uint64_t most_bad_lines_shown = 20;

std::unique_ptr<Blocklist> open_blocklist(const std::vector<std::string>& lists, const CrawlFolder& folder,
                                          Console& console) {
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
  auto blocklist = std::make_unique<Blocklist>(std::vector<std::filesystem::path>(lists.begin(), lists.end()),
                                               folder.state() / "blocklist", handlers);
  console.info("The blocklist has " + show_count(blocklist->entries()) + " entries" +
               (blocklist->reused() ? ", from its saved index" : "") +
               (bad_lines > 0 ? "; " + show_count(bad_lines) + " lines were not understood." : "."));
  return blocklist;
}

ArchiveOptions archive_options(const CrawlSettings& settings) {
  ArchiveOptions options = settings.archive_options;
  options.user_agent = settings.crawler.fetching.user_agent;
  return options;
}

std::filesystem::path state_of_existing(const std::string& dir) {
  std::filesystem::path state = CrawlFolder{dir}.state();
  if (!has_rocks_store(state)) throw WrongCall(printable(dir) + " is not a crawl folder: it has no state/");
  return state;
}

FrontierOptions unchanged_options(const Store& store) {
  const auto summary = read_summary(store);
  FrontierOptions options = summary ? options_of_last_run(store, *summary) : FrontierOptions();
  options.notify = [](const std::string& message) { std::cerr << printable(message) << '\n'; };
  return options;
}

}  // namespace

OpenCrawl::OpenCrawl(CrawlFolder folder, const CrawlSettings& settings, Console& console) try
    : folder_(std::move(folder)),
      store_(open_rocks_store(folder_.state())),
      disk_(folder_.path, settings.disk_reserve, console),
      blocklist_(open_blocklist(settings.blocklists, folder_, console)),
      files_(folder_, archive_options(settings)),
      frontier_(*store_, clock_, frontier_options(settings, console), &files_) {
} catch (const std::invalid_argument& error) {
  throw WrongCall(error.what());
}

FrontierOptions OpenCrawl::frontier_options(const CrawlSettings& settings, Console& console) const {
  FrontierOptions options = settings.frontier;
  options.notify = [&console](const std::string& message) { console.warn(message); };
  options.rules.blocklist = blocklist_.get();
  if (settings.log_skips) options.skip_log = SkipLog::without_repeats;
  if (settings.log_repeats) options.skip_log = SkipLog::all;
  return options;
}

void OpenCrawl::close() {
  frontier_.close();
  files_.archive().finish();
}

StoredCrawl::StoredCrawl(const std::string& dir)
    : folder{dir},
      store(read_rocks_store(state_of_existing(dir))),
      summary(read_summary(*store).value_or(Summary())) {}

std::vector<std::string> known_hosts(const StoredCrawl& crawl, const std::vector<std::string>& typed) {
  std::vector<std::string> names;
  for (const std::string& text : typed) {
    const std::string& name = names.emplace_back(UrlView(typed_url(text)).authority());
    if (!crawl.store->get(Table::hosts, Fingerprinter(crawl.summary.seed)(name))) {
      throw WrongCall("--host: this crawl has no host " + name + ". A port or a www. is part of the name");
    }
  }
  return names;
}

StoppedCrawl::StoppedCrawl(const std::string& dir, Partition::Start start)
    : store_(open_rocks_store(state_of_existing(dir))),
      partition_(*store_, clock_, unchanged_options(*store_), nullptr, start) {}

}  // namespace seine
