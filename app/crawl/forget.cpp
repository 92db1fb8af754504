#include "app/crawl/forget.hpp"

#include <algorithm>
#include <iostream>

#include "app/crawl/stored_crawl.hpp"
#include "app/exit.hpp"
#include "base/quantities.hpp"
#include "crawler/warc/stored_page.hpp"
#include "crawler/warc/warc_record.hpp"
#include "frontier/cluster/cluster_reader.hpp"
#include "frontier/model/last_good.hpp"
#include "frontier/partition/requeue.hpp"

namespace seine {
namespace {

struct ForgetTask {
  std::vector<std::string> urls;
  std::function<bool(const UrlRecord&)> chosen;  // further ones; may be empty

  UrlStates states;  // that `urls` had
  std::uint64_t further = 0;
};

bool has_failed(const UrlRecord& record) {
  return record.state == UrlState::failed || record.fault == Fault::robots_unavailable ||
         record.fault == Fault::render_incomplete || record.fault == Fault::render_failed;
}

// The page was archived in this directory, and the file that has its body is gone or damaged.
bool is_missing(const StoredCrawl& crawl, const UrlRecord& record) {
  if (!crawl.why_not_archived(record).empty()) return false;
  const ArchivePlace& place = best_copy(record);
  const auto stored = peek_record(crawl.folder.archive(), {place.file, place.offset});
  if (!stored || stored->field("WARC-Target-URI") + stored->field(route_field) != record.url) return true;
  try {
    if (read_page(crawl.folder.archive(), {place.file, place.offset}).is_dom)
      read_response(crawl.folder.archive(), {place.file, place.offset});
    return false;
  } catch (const DamagedRecord&) {
    return true;
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
    return true;
  }
}

void forget_locally(const std::string& dir, ForgetTask& work) {
  StoppedCrawl crawl(dir, FilterStart::as_saved);
  Partition& partition = crawl.partition();
  for (const std::string& url : work.urls) work.states.push_back(partition.forget(url));
  if (work.chosen) work.further = requeue_if(partition.state(), work.chosen, Revisit::forgotten);
  partition.close();
}

void forget_in_cluster(ClusterReader& crawl, ForgetTask& work) {
  constexpr std::size_t urls_at_a_time = 100'000;
  work.states = crawl.states_of(std::vector<std::string_view>(work.urls.begin(), work.urls.end()));
  std::vector<std::string> urls = work.urls;
  if (work.chosen) {
    crawl.scan(Table::urls, [&](Key, std::string_view bytes) {
      auto record = decode<UrlRecord>(bytes);
      if (record.state == UrlState::queued || !work.chosen(record) ||
          std::ranges::count(work.urls, record.url) > 0)
        return;
      ++work.further;
      urls.push_back(std::move(record.url));
      if (urls.size() >= urls_at_a_time) crawl.forget(std::exchange(urls, {}));
    });
  }
  crawl.forget(urls);
}

}  // namespace

void forget(const std::string& dir, const ForgetCall& call) {
  if (call.urls.empty() && call.hosts.empty() && !call.failed && !call.missing)
    throw UsageError("nothing to forget. Specify URLs, --host, --failed or --missing");
  ForgetTask work;
  const StoredCrawl crawl(dir);
  crawl.with_pages();
  for (const std::string& typed : call.urls) work.urls.push_back(crawl.url_for(typed));
  if (call.failed || call.missing || !call.hosts.empty()) {
    work.chosen = [&, hosts = known_hosts(crawl, call.hosts)](const UrlRecord& record) {
      const bool picked = (call.failed && has_failed(record)) || (call.missing && is_missing(crawl, record));
      return (picked || (!call.failed && !call.missing)) &&
             (hosts.empty() || std::ranges::count(hosts, UrlView(record.url).authority()) > 0);
    };
  }
  crawl.cluster != nullptr ? forget_in_cluster(*crawl.cluster, work) : forget_locally(dir, work);

  std::uint64_t count = work.further;
  for (std::size_t i = 0; i < work.urls.size(); ++i) {
    const std::optional<UrlState> state = work.states[i];
    if (!state)
      std::cerr << "seine: " << work.urls[i]
                << " is not in this crawl. To add it, pass it to seine crawl as a seed"
                << (crawl.node ? ".\n" : ", with --audit 1.\n");
    count += state && state != UrlState::queued ? 1 : 0;
  }
  std::cout << "Queued " << show_counted(count, "URL") << " again"
            << (crawl.node ? ".\n" : ", for the next run.\n");
  if (std::ranges::count(work.states, std::optional<UrlState>()) > 0) throw Exit(ExitStatus::failed);
}

}  // namespace seine
