#include "app/crawl/open_crawl.hpp"

#include <iostream>

#include "app/crawl/seed_intake.hpp"
#include "app/exit.hpp"
#include "app/quantities.hpp"
#include "frontier/cluster/whole_crawl.hpp"
#include "frontier/fault_policy.hpp"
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
  if (NodeFile::read({dir}))
    throw WrongCall(printable(dir) + " is a node's folder, and this works only on one machine's crawl");
  if (!has_rocks_store(state)) throw WrongCall(printable(dir) + " is not a crawl folder: it has no state/");
  return state;
}

std::unique_ptr<Store> open_own_store(const CrawlFolder& folder) {
  if (const auto node = NodeFile::read(folder)) {
    throw WrongCall(printable(folder.path.string() + " is a node's folder: add --cluster " + node->redis +
                              " --name " + node->name));
  }
  return open_rocks_store(folder.state());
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
      membership_(settings.cluster.redis ? std::make_unique<Membership>(folder_, settings, console)
                                         : nullptr),
      store_(membership_ ? nullptr : open_own_store(folder_)),
      disk_(folder_.path, settings.disk_reserve, console),
      blocklist_(open_blocklist(settings.blocklists, folder_, console)),
      files_(folder_, archive_options(settings)),
      frontier_(start(frontier_options(settings, console))) {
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

std::unique_ptr<RunningFrontier> OpenCrawl::start(FrontierOptions options) {
  if (membership_) return membership_->start_node(std::move(options), files_);
  return std::make_unique<LivePartition>(*store_, clock_, std::move(options), &files_);
}

void OpenCrawl::close() {
  frontier_->close();
  files_.archive().finish();
}

StoredCrawl::StoredCrawl(const std::string& dir) : folder{dir}, node(NodeFile::read(folder)) {
  if (node) {
    auto whole = reach_crawl(RedisAddress::parse(node->redis), node->name, node);
    cluster = whole.get();
    store = std::move(whole);
  } else {
    store = read_rocks_store(state_of_existing(dir));
  }
  summary = read_summary(*store).value_or(Summary());
}

std::string StoredCrawl::why_not_archived(const UrlRecord& record) const {
  if (record.archive.stored)
    return !node || node->archive == record.archive.node ? "" : "another node fetched it";
  if (record.state == UrlState::queued) return "it is still queued";
  if (record.state == UrlState::fetched) return "it was fetched with --no-warc";
  return "it was not fetched (" + std::string(policy_for(record.fault).name) + ')';
}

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
