// The commands on a crawl folder that fetch nothing.
#include <spdlog/fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "app/commands/commands.hpp"
#include "app/crawl/backup.hpp"
#include "app/crawl/client_crawl_folders.hpp"
#include "app/crawl/forget.hpp"
#include "app/crawl/repair.hpp"
#include "app/crawl/stored_crawl.hpp"
#include "app/exit.hpp"
#include "app/export/archived_pages.hpp"
#include "app/export/export.hpp"
#include "base/quantities.hpp"
#include "crawler/extract/page.hpp"
#include "crawler/seeds/refused_rows.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "crawler/warc/stored_page.hpp"
#include "frontier/cluster/cluster_reader.hpp"
#include "frontier/model/last_good.hpp"
#include "server/stats/explanation.hpp"
#include "server/stats/stats_json.hpp"
#include "server/stats/stats_text.hpp"

namespace seine {
namespace {

struct FolderCall {
  std::string dir;
  std::string crawl_id;
  std::string target;
  std::vector<std::string> urls;
  bool json = false;
  bool raw = false;
  bool markdown = false;
  bool response = false;
  bool screenshot = false;
  ExportCall exported;
  ForgetCall forgotten;
};

CLI::App& add_folder_command(CLI::App& parent, const char* name, const char* help,
                             const std::shared_ptr<FolderCall>& call, void (*action)(const FolderCall&)) {
  CLI::App& command = *parent.add_subcommand(name, help);
  command.add_option("DIR", call->dir, "The crawl's directory")->required()->type_name("");
  command.callback([call, action] {
    action(*call);
    if (!std::cout.flush()) throw std::runtime_error("cannot write the output");
  });
  return command;
}

// For a server's own crawl, which is not all that it holds.
std::string other_crawls_text(const StoredCrawl& crawl) {
  const std::vector<std::string> ids = client_crawl_ids(crawl.folder);
  if (ids.empty()) return {};
  return printable(fmt::format("URLFrontier crawls, to choose with --crawl: {}", fmt::join(ids, ", "))) +
         '\n';
}

void stats(const FolderCall& call) {
  const StoredCrawl crawl(chosen_crawl(call.dir, call.crawl_id));
  const Progress progress = crawl.cluster != nullptr
                                ? crawl.cluster->snapshot().progress(crawl.cluster->registry().members())
                                : Progress{.stats = crawl.manifest.stats,
                                           .paused_hosts = crawl.manifest.paused_hosts,
                                           .seed_problems = crawl.manifest.seed_problems,
                                           .seed_problem_count = crawl.manifest.seed_problem_count,
                                           .set_aside = crawl.manifest.set_aside};
  if (call.json) {
    std::cout << progress_json(progress) << '\n';
  } else {
    std::cout << stats_text(progress.stats) << limits_text(progress)
              << (progress.cluster ? cluster_text(*progress.cluster) : "") << seed_problems_text(progress)
              << refused_rows_text(crawl.folder) << other_crawls_text(crawl);
  }
}

void cat(const FolderCall& call) {
  const StoredCrawl crawl(call.dir);
  const std::string url = crawl.with_pages().url_for(call.urls.front());
  const auto bytes = crawl.store->get(Table::urls, Fingerprinter(crawl.manifest.seed)(url));
  if (!bytes) throw std::runtime_error(url + " is not in this crawl. Run `seine explain` to find out why.");
  const auto record = decode<UrlRecord>(*bytes);
  if (const std::string why = crawl.why_not_archived(record); !why.empty())
    throw std::runtime_error(url + " is not in the archive: " + why);
  const ArchivePlace& place = best_copy(record);
  const ArchiveLocation location{place.file, place.offset};
  if (call.screenshot) {
    const std::string picture = read_screenshot(crawl.folder.archive(), location);
    if (picture.empty())
      throw std::runtime_error(url + " has no screenshot. A crawl takes them with --screenshots.");
    std::cout << picture;
    return;
  }
  StoredPage page = (call.raw || call.response ? read_response : read_page)(crawl.folder.archive(), location);
  bool whole = call.raw ? page.truncation == Truncation::none : decode_page(page);
  if (call.markdown) {
    if (!record.leads_to.empty() && page.status / 100 == 3)
      throw std::runtime_error(url + " redirects to " + record.leads_to + ". Ask for that URL instead.");
    if (format_of_page(page) != Format::html)
      throw std::runtime_error(url + " is not an HTML page. Leave out --markdown.");
    const extract::Page content(page.body, page.content_type, UrlView(url), call.exported.whole);
    whole &= !content.document.is_cut_short();
    page.body = content.write(extract::TextFormat::markdown);
  }
  std::cout << page.body;
  if (record.last_good.archive.stored) {
    std::cerr << "seine: this copy was fetched at " << rfc_3339(record.last_good.time) << ". "
              << later_visit_text(record) << '\n';
  } else if (record.status / 100 != 2) {
    std::cerr << "seine: the response had status " << record.status << '\n';
  }
  if (!whole) std::cerr << "seine: the page is incomplete: only its beginning is available\n";
}

void explain_url(const FolderCall& call) {
  const StoredCrawl crawl(chosen_crawl(call.dir, call.crawl_id));
  const std::string& typed = call.urls.front();
  const std::string url = crawl.manifest.client_queues.in_use ? typed : seed_url(typed).value_or(typed);
  const Explanation found =
      crawl.cluster != nullptr ? crawl.cluster->explain(url) : explain(url, *crawl.store, crawl.manifest);
  std::cout << (call.json ? explanation_json(found) + '\n'
                          : explanation_text(found) + other_crawls_text(crawl));
}

void export_urls(const FolderCall& call) {
  export_crawl(StoredCrawl(call.dir).with_pages(), call.exported, std::cout);
}

void forget_urls(const FolderCall& call) { forget(call.dir, call.forgotten); }

void rebuild(const FolderCall& call) {
  StoppedCrawl crawl(call.dir, FilterStart::rebuilt);
  crawl.partition().close();
  const Stats stats = crawl.partition().reader().progress().stats;
  std::cout << "Rebuilt the filter of " << show_counted(stats.links.verdicts[Verdict::accepted], "URL")
            << ". It takes " << show_bytes(stats.filter.bytes) << ".\n";
}

void add_export_flags(CLI::App& command, ExportCall& call) {
  const auto list = [&](const char* flag, const char* type, std::vector<std::string>& target,
                        const char* help) {
    command.add_option(flag, target, help)->type_name(type)->delimiter(',')->allow_extra_args(false);
  };
  command.add_option("--format", call.format, "Output format: csv (default) or jsonl")->type_name("FORMAT");
  list("--state", "STATE", call.states, "List only URLs in these states: queued, fetched, failed, dropped");
  list("--status", "STATUS", call.statuses, "List only URLs with these HTTP statuses, such as 200,4xx");
  list("--host", "HOST", call.hosts, "List only URLs on these hosts");
  command.add_flag("--broken", call.broken,
                   "List only broken links and redirect loops, with a row for each page that links to one");
  command
      .add_option("--pages", call.pages,
                  "Also save the pages in this new directory, for browsing offline (2xx, or as in --status)")
      ->type_name("DIR");
  command.add_flag("--keep-links", call.keep_links, "With --pages, leave the links in the files as they are")
      ->needs("--pages");
  command.add_flag("--seeds", call.seeds, "List the result for each row of the seed lists instead")
      ->excludes("--state", "--status", "--host", "--broken", "--pages");
  command.add_flag("--changes", call.changes, "List the pages that are new, changed or gone instead")
      ->excludes("--state", "--status", "--broken", "--pages", "--seeds");
  command
      .add_option("--since", call.since,
                  "With --changes: since this time in UTC, such as 2026-05-01, or 2d for two days ago")
      ->type_name("TIME")
      ->needs("--changes");
  command.add_flag("--links", call.links, "List every link instead: from, to, text and rel")
      ->excludes("--broken", "--pages", "--seeds", "--changes");
  command
      .add_option("--markdown", call.markdown,
                  "Save each page's main content as Markdown in this new directory")
      ->type_name("DIR")
      ->excludes("--broken", "--pages", "--seeds", "--changes", "--links");
  command.add_flag("--text", call.text, "Print each page's main text and metadata as JSON Lines instead")
      ->excludes("--broken", "--pages", "--seeds", "--changes", "--links", "--markdown");
  command
      .add_option("--select", call.selected,
                  "Like --text, and add a field with the text that a CSS selector finds")
      ->type_name("NAME=CSS")
      ->allow_extra_args(false)
      ->excludes("--broken", "--pages", "--seeds", "--changes", "--links", "--markdown");
  command.add_flag("--whole", call.whole, "With --text or --markdown, keep the whole of each page");
  command.add_option("--screenshots", call.screenshots, "Save each page's screenshot in this new directory")
      ->type_name("DIR")
      ->excludes("--broken", "--pages", "--seeds", "--changes", "--links", "--markdown", "--text",
                 "--select");
  CLI::Option& wacz =
      *command.add_option("--wacz", call.wacz, "Pack the whole archive into this file, for ReplayWeb.page");
  for (CLI::Option* other : command.get_options()) {
    if (other != &wacz && other->nonpositional() && other != command.get_help_ptr()) wacz.excludes(other);
  }
  wacz.type_name("FILE");
}

}  // namespace

void add_folder_commands(CLI::App& program) {
  const auto call = std::make_shared<FolderCall>();
  CLI::App& figures = add_folder_command(
      program, "stats", "Show a crawl's statistics: what was fetched and what was skipped", call, stats);

  CLI::App& why = add_folder_command(program, "explain", "Explain what happened to a URL in a crawl, and why",
                                     call, explain_url);
  why.add_option("URL", call->urls, "The URL to explain")->required()->expected(1)->type_name("");
  for (CLI::App* command : {&figures, &why}) {
    command->add_flag("--json", call->json, "Print one JSON object");
    command
        ->add_option("--crawl", call->crawl_id, "In a server's directory, the URLFrontier crawl with this ID")
        ->type_name("ID");
  }

  add_export_flags(add_folder_command(program, "export",
                                      "Export a crawl's URLs, links, text or pages, or pack its archive",
                                      call, export_urls),
                   call->exported);

  CLI::App& print = add_folder_command(program, "cat", "Print a page from a crawl's archive", call, cat);
  print.add_option("URL", call->urls, "The URL of the page")->required()->expected(1)->type_name("");
  print.add_flag("--raw", call->raw, "Print the body as the server sent it, without decompressing it");
  print.add_flag("--markdown", call->markdown, "Print the page's main content as Markdown")
      ->excludes("--raw");
  print.add_flag("--whole", call->exported.whole, "With --markdown, keep the whole page")
      ->needs("--markdown");
  print.add_flag("--response", call->response, "For a rendered page, use the server's HTML and not the DOM");
  print.add_flag("--screenshot", call->screenshot, "Print the page's screenshot, a PNG")
      ->excludes("--raw", "--markdown", "--response");

  CLI::App& again = add_folder_command(
      program, "forget", "Queue known URLs to be fetched again by the next run", call, forget_urls);
  again.add_option("URL", call->forgotten.urls, "URLs to queue again. Stop the crawl first")->type_name("");
  again.add_option("--host", call->forgotten.hosts, "Queue every URL on this host")
      ->type_name("HOST")
      ->allow_extra_args(false);
  again.add_flag(
      "--failed", call->forgotten.failed,
      "Queue every URL that got no response, or could not be rendered. With --host, only on that host");
  again.add_flag("--missing", call->forgotten.missing,
                 "Queue every page whose archive file is missing or damaged");

  add_folder_command(program, "backup", "Copy a crawl's directory consistently, even while it is running",
                     call, [](const FolderCall& given) { back_up(given.dir, given.target); })
      .add_option("TARGET", call->target, "A new or empty directory for the copy")
      ->required()
      ->type_name("");
  add_folder_command(program, "repair", "Rebuild a crawl's damaged database from its archive and log", call,
                     [](const FolderCall& given) { repair(given.dir); });
}

void add_rebuild_command(CLI::App& filter) {
  add_folder_command(filter, "rebuild", "Rebuild a stopped crawl's duplicate filter as a single layer",
                     std::make_shared<FolderCall>(), rebuild);
}

}  // namespace seine
