#include "app/check/run_check.hpp"

#include <iostream>

#include "app/check/link_audit.hpp"
#include "app/check/report_formats.hpp"
#include "app/crawl/run_crawl.hpp"
#include "app/temporary_folder.hpp"
#include "base/ip_address.hpp"
#include "base/quantities.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

bool holds_a_crawl(const std::string& dir) {
  return has_rocks_store(CrawlFolder{dir}.state()) || NodeFile::read({dir});
}

bool is_on_this_machine(UrlView url) {
  const auto address = IpAddress::parse(url.name());
  return url.name() == "localhost" || url.name() == "[::1]" || (address && address->is_in("127.0.0.0/8"));
}

// Whoever checks a site has it answer faster than the sites that it links to.
void set_site_delay(const std::string& url, Duration delay, PolitenessOptions& politeness) {
  const std::string host(UrlView(url).authority());
  if (politeness.host_delays.contains(UrlView(url).name())) return;
  politeness.host_delays.try_emplace(host, delay);
  politeness.host_delays.try_emplace(host.starts_with("www.") ? host.substr(4) : "www." + host, delay);
}

void aim_at_folder(const SiteFolder& folder, CrawlSettings& settings) {
  if (!settings.access.headers.empty() || !settings.access.user.empty())
    throw UsageError("--header and --user are for a site's URL, and a directory needs neither");
  settings.urls = folder.page_urls();
  settings.frontier.rules.exclude.clear();  // the folder matches them against its paths
  settings.frontier.rules.traps.fruitless = 0;
  settings.frontier.rules.scope = ScopeKind::host;
  set_site_delay(folder.base(), 0s, settings.frontier.politeness);
  settings.check.wrap_fetcher = [&folder, max_body = settings.crawler.fetching.max_body](
                                    std::unique_ptr<Fetcher> network, Fetcher::Done done) {
    return folder.fetcher(std::move(network), std::move(done), max_body);
  };
}

void aim_at_urls(CrawlSettings& settings) {
  if (!settings.check.base.empty()) throw UsageError("--base is for a directory of HTML files");
  for (const std::string& typed : settings.urls) {
    std::error_code missing;
    if (fs::is_regular_file(typed, missing))
      throw UsageError(printable(typed) + " is a file. Check its directory.");
    // A misspelt directory must not be looked up as a host.
    const bool names_a_host = typed.substr(0, typed.find('/')).find_first_of(".:", 1) != std::string::npos;
    if (typed.starts_with('.') || (!names_a_host && !typed.starts_with("localhost")))
      throw UsageError("there is no directory " + printable(typed) + ". For a site, give its URL.");
    const std::string url = typed_url(typed);
    if (!settings.given.contains("delay"))
      set_site_delay(url, is_on_this_machine(UrlView(url)) ? 0ms : 100ms, settings.frontier.politeness);
  }
}

ExitStatus report_on(const std::string& dir, const CrawlSettings& settings, AuditOptions options) {
  options.fragments = settings.check.fragments;
  options.quiet = settings.quiet;
  const LinkReport report = audit_links(StoredCrawl(dir).with_pages(), options);
  write_report(report, settings.check.format, std::cout);
  if (settings.check.format != CheckFormat::text && !settings.quiet) std::cerr << summary_of(report) << '\n';
  if (!report.broken.empty()) return ExitStatus::failed;
  return report.unread_pages > 0 ? ExitStatus::nothing_fetched : ExitStatus::finished;
}

}  // namespace

CrawlSettings default_check_settings() {
  CrawlSettings settings = default_crawl_settings();
  settings.is_check = true;
  settings.frontier.rules.scope = ScopeKind::prefix;
  settings.frontier.audit_share = 1;
  settings.frontier.filter.capacity = 100'000;
  settings.frontier.politeness.retries = 1;
  settings.frontier.politeness.retry_wait = 1s;
  settings.crawler.reading.assets = true;
  settings.crawler.fetching.timeout = 20s;
  // Of any other file, the status is enough.
  settings.crawler.fetching.types = {"text/css", "image/svg+xml", "application/xml", "text/xml"};
  return settings;
}

ExitStatus run_check(CrawlSettings& settings) {
  if (settings.urls.empty())
    throw UsageError("nothing to check. Give a site's URL, or a directory of HTML files.");
  const auto is_directory = [](const std::string& typed) {
    std::error_code missing;
    return fs::is_directory(typed, missing);
  };
  const std::string first = settings.urls.front();
  if (settings.urls.size() > 1 && std::ranges::any_of(settings.urls, is_directory))
    throw UsageError("a directory is checked alone. Run the command once for each.");
  if (is_directory(first) && holds_a_crawl(first)) {
    for (const auto& flag : settings.given) {
      if (flag.first != "urls" && flag.first != "format" && flag.first != "no-fragments" &&
          flag.first != "quiet")
        throw UsageError(printable(first) + " holds a crawl, which is checked as it is. Leave out --" +
                         flag.first + ", or give the site's URL.");
    }
    return report_on(first, settings, {});
  }

  const std::vector<std::string> excludes = settings.frontier.rules.exclude;
  std::optional<SiteFolder> folder;
  is_directory(first) ? aim_at_folder(folder.emplace(first, settings.check.base, excludes), settings)
                      : aim_at_urls(settings);
  settings.frontier.rules.link_check = settings.check.offline ? LinkCheck::own_hosts : LinkCheck::all;
  const TemporaryFolder scratch(fs::temp_directory_path(), "seine-check");
  settings.dir = scratch.path() / "crawl";
  if (!crawl_for_check(settings)) return ExitStatus::interrupted;
  return report_on(settings.dir, settings,
                   {.was_for_check = true, .folder = folder ? &*folder : nullptr, .excludes = excludes});
}

}  // namespace seine
