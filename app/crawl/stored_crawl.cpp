#include "app/crawl/stored_crawl.hpp"

#include <spdlog/fmt/ranges.h>

#include <iostream>

#include "app/crawl/client_crawl_folders.hpp"
#include "app/crawl/notices.hpp"
#include "app/exit.hpp"
#include "base/quantities.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "frontier/admission/session_ids.hpp"
#include "frontier/cluster/cluster_reader.hpp"
#include "frontier/model/last_good.hpp"
#include "server/stats/stats_model.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

std::filesystem::path state_of_existing(const std::string& dir) {
  if (!std::filesystem::exists(dir)) throw UsageError("no such directory: " + printable(dir));
  std::filesystem::path state = CrawlFolder{dir}.state();
  if (NodeFile::read({dir}))
    throw UsageError(printable(dir) +
                     " belongs to a cluster node. This command requires a single-machine crawl");
  const bool can_be_rebuilt = std::filesystem::exists(CrawlFolder{dir}.archive());
  const std::string advice = can_be_rebuilt ? ". Run `seine repair` to rebuild it from the archive" : "";
  if (!has_rocks_store(state))
    throw UsageError(printable(dir) + " is not a crawl directory: it has no state/" + advice);
  return state;
}

bool has_had_no_url(const StoredCrawl& crawl) { return crawl.manifest.stats.links.verdicts.total() == 0; }

FrontierOptions unchanged_options(const Store& store) {
  const auto manifest = read_manifest(store);
  FrontierOptions options = manifest ? options_of_last_run(store, *manifest) : FrontierOptions();
  options.notify = [](const Notice& notice) { std::cerr << printable(describe(notice)) << '\n'; };
  return options;
}

}  // namespace

StoredCrawl::StoredCrawl(const std::string& dir) : folder{dir}, node(NodeFile::read(folder)) {
  if (node) {
    auto whole = reach_crawl(RedisAddress::parse(node->redis), node->name, node);
    cluster = whole.get();
    store = std::move(whole);
  } else {
    store = read_rocks_store(state_of_existing(dir));
  }
  manifest = read_manifest(*store).value_or(Manifest());
}

const StoredCrawl& StoredCrawl::with_pages() const {
  if (manifest.client_queues.in_use || (has_had_no_url(*this) && !client_crawl_ids(folder).empty()))
    throw UsageError(printable(folder.path.string()) +
                     " holds only URLFrontier crawls. Use their gRPC calls, such as ListURLs");
  return *this;
}

std::string chosen_crawl(const std::string& dir, const std::string& id) {
  const std::vector<std::string> ids = client_crawl_ids({dir});
  if (id.empty()) {
    const bool stands_in = ids.size() == 1 && has_had_no_url(StoredCrawl(dir));
    return stands_in ? client_crawl_folder({dir}, ids.front()).path.string() : dir;
  }
  if (std::ranges::count(ids, id) == 0) {
    throw UsageError(printable(fmt::format("--crawl: {} has no URLFrontier crawl {}. {}{}", dir, id,
                                           ids.empty() ? "It has none" : "It has: ", fmt::join(ids, ", "))));
  }
  return client_crawl_folder({dir}, id).path;
}

std::string StoredCrawl::url_for(const std::string& typed) const {
  std::string url = typed_url(typed);
  // It may be a seed, or have been accepted before its parameter was named.
  if (store->get(Table::urls, Fingerprinter(manifest.seed)(url))) return url;
  const RuleOptions rules = options_of_last_run(*store, manifest).rules;
  return link_stripper(rules).stripped(rules.keeps_routes() ? url
                                                            : std::string(UrlView(url).without_route()));
}

std::string StoredCrawl::why_not_archived(const UrlRecord& record) const {
  if (record.fault == Fault::unwanted_type && !record.last_good.archive.stored)
    return "its content type does not match --types";
  if (const ArchivePlace& place = best_copy(record); place.stored)
    return !node || node->archive == place.node ? "" : "another node fetched it";
  if (record.state == UrlState::queued) return "it is still queued";
  if (record.state == UrlState::fetched)
    return "it was fetched with --no-warc, or by a client of `seine serve`";
  return "it was not fetched: " + std::string(words_for(record.fault));
}

std::vector<std::string> known_hosts(const StoredCrawl& crawl, const std::vector<std::string>& typed) {
  std::vector<std::string> names;
  for (const std::string& text : typed) {
    const std::string& name = names.emplace_back(UrlView(typed_url(text)).authority());
    if (!crawl.store->get(Table::hosts, Fingerprinter(crawl.manifest.seed)(name))) {
      throw UsageError("this crawl has no host " + name + ". Include the port or www. if it has one");
    }
  }
  return names;
}

StoppedCrawl::StoppedCrawl(const std::string& dir, FilterStart start)
    : store_(open_rocks_store(state_of_existing(dir))),
      partition_(*store_, clock_, unchanged_options(*store_), nullptr, start) {}

}  // namespace seine
