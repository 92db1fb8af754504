// The commands on a crawl folder that fetch nothing.
#include <CLI/CLI.hpp>
#include <iostream>

#include "app/commands/commands.hpp"
#include "app/crawl/forget.hpp"
#include "app/crawl/repair.hpp"
#include "app/crawl/stored_crawl.hpp"
#include "app/exit.hpp"
#include "app/export/export.hpp"
#include "base/quantities.hpp"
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
  std::vector<std::string> urls;
  bool json = false;
  bool raw = false;
  ExportCall exported;
  ForgetCall forgotten;
};

CLI::App& add_folder_command(CLI::App& parent, const char* name, const char* help,
                             const std::shared_ptr<FolderCall>& call, void (*action)(const FolderCall&)) {
  CLI::App& command = *parent.add_subcommand(name, help);
  command.add_option("DIR", call->dir, "A crawl folder")->required()->type_name("");
  command.callback([call, action] {
    action(*call);
    if (!std::cout.flush()) throw std::runtime_error("cannot write the output");
  });
  return command;
}

void stats(const FolderCall& call) {
  const StoredCrawl crawl(call.dir);
  const Progress progress = crawl.cluster != nullptr
                                ? crawl.cluster->snapshot().progress(crawl.cluster->registry().members())
                                : Progress{.stats = crawl.manifest.stats,
                                           .seed_problems = crawl.manifest.seed_problems,
                                           .seed_problem_count = crawl.manifest.seed_problem_count,
                                           .set_aside = crawl.manifest.set_aside};
  if (call.json) {
    std::cout << progress_json(progress) << '\n';
  } else {
    std::cout << stats_text(progress.stats) << limits_text(progress)
              << (progress.cluster ? cluster_text(*progress.cluster) : "") << seed_problems_text(progress)
              << refused_rows_text(crawl.folder);
  }
}

void cat(const FolderCall& call) {
  const StoredCrawl crawl(call.dir);
  const std::string url = crawl.url_for(call.urls.front());
  const auto bytes = crawl.store->get(Table::urls, Fingerprinter(crawl.manifest.seed)(url));
  if (!bytes) throw std::runtime_error(url + " is not in this crawl");
  const auto record = decode<UrlRecord>(*bytes);
  if (const std::string why = crawl.why_not_archived(record); !why.empty())
    throw std::runtime_error(url + " is not in the archive: " + why);
  const ArchivePlace& place = best_copy(record);
  StoredPage page = read_page(crawl.folder.archive(), {place.file, place.offset});
  const bool whole = call.raw ? page.truncation == Truncation::none : decode_page(page);
  std::cout << page.body;
  if (record.last_good.archive.stored) {
    std::cerr << "seine: this is the copy of " << rfc_3339(record.last_good.time) << ". "
              << later_visit_text(record) << '\n';
  } else if (record.status / 100 != 2) {
    std::cerr << "seine: the answer had status " << record.status << '\n';
  }
  if (!whole) std::cerr << "seine: this is only the start of the page\n";
}

void explain_url(const FolderCall& call) {
  const StoredCrawl crawl(call.dir);
  const std::string& typed = call.urls.front();
  const std::string url = seed_url(typed).value_or(typed);
  const Explanation found =
      crawl.cluster != nullptr ? crawl.cluster->explain(url) : explain(url, *crawl.store, crawl.manifest);
  std::cout << (call.json ? explanation_json(found) + '\n' : explanation_text(found));
}

void export_urls(const FolderCall& call) { export_crawl(StoredCrawl(call.dir), call.exported, std::cout); }

void forget_urls(const FolderCall& call) { forget(call.dir, call.forgotten); }

void rebuild(const FolderCall& call) {
  StoppedCrawl crawl(call.dir, FilterStart::rebuilt);
  crawl.partition().close();
  const Stats stats = crawl.partition().reader().progress().stats;
  std::cout << "Rebuilt the filter of " << show_counted(stats.links.verdicts[Verdict::accepted], "URL")
            << ": " << show_bytes(stats.filter.bytes) << " in " << show_counted(stats.filter.layers, "layer")
            << ".\n";
}

void add_export_flags(CLI::App& command, ExportCall& call) {
  const auto list = [&](const char* flag, const char* type, std::vector<std::string>& target,
                        const char* help) {
    command.add_option(flag, target, help)->type_name(type)->delimiter(',')->allow_extra_args(false);
  };
  command.add_option("--format", call.format, "csv (default) or jsonl")->type_name("FORMAT");
  list("--state", "STATE", call.states, "Only these: queued, fetched, failed, dropped");
  list("--status", "STATUS", call.statuses, "Only these, such as 200,4xx");
  list("--host", "HOST", call.hosts, "Only these hosts");
  command.add_flag("--broken", call.broken,
                   "Only broken links and redirect loops, each with a page that has it");
  command.add_option("--pages", call.pages, "Also write the stored pages to this new folder; 2xx by default")
      ->type_name("FOLDER");
  command.add_flag("--seeds", call.seeds, "How each row of the seed lists fared, in place of the URLs")
      ->excludes("--state", "--status", "--host", "--broken", "--pages");
}

}  // namespace

void add_folder_commands(CLI::App& program) {
  const auto call = std::make_shared<FolderCall>();
  add_folder_command(program, "stats", "Show a crawl's books: what was fetched, and what was skipped", call,
                     stats)
      .add_flag("--json", call->json, "As one JSON object");

  CLI::App& why = add_folder_command(program, "explain", "Say what became of one URL in a crawl, and why",
                                     call, explain_url);
  why.add_option("URL", call->urls, "The URL")->required()->expected(1)->type_name("");
  why.add_flag("--json", call->json, "As one JSON object");

  add_export_flags(
      add_folder_command(program, "export", "List a crawl's URLs as CSV or JSON Lines, or write its pages",
                         call, export_urls),
      call->exported);

  CLI::App& print = add_folder_command(program, "cat", "Print a page from a crawl's archive", call, cat);
  print.add_option("URL", call->urls, "The page")->required()->expected(1)->type_name("");
  print.add_flag("--raw", call->raw, "As it was sent, still compressed");

  CLI::App& again =
      add_folder_command(program, "forget", "Queue known URLs of a stopped crawl again", call, forget_urls);
  again.add_option("URL", call->forgotten.urls, "These URLs")->type_name("");
  again.add_option("--host", call->forgotten.hosts, "Every URL of this host")
      ->type_name("HOST")
      ->allow_extra_args(false);
  again.add_flag("--failed", call->forgotten.failed,
                 "Every URL that got no answer; with --host, only those of that host");
  again.add_flag("--missing", call->forgotten.missing,
                 "Every page whose archive file is no longer in the folder");

  add_folder_command(program, "repair", "Rebuild a crawl's damaged state from its archive and its log", call,
                     [](const FolderCall& given) { repair(given.dir); });
}

void add_rebuild_command(CLI::App& filter) {
  add_folder_command(filter, "rebuild", "Rebuild a stopped crawl's filter from its store, in one layer",
                     std::make_shared<FolderCall>(), rebuild);
}

}  // namespace seine
