// The commands on a crawl folder that fetch nothing.
#include <CLI/CLI.hpp>
#include <iostream>

#include "app/books/books_json.hpp"
#include "app/books/books_text.hpp"
#include "app/books/explanation.hpp"
#include "app/commands/commands.hpp"
#include "app/crawl/seed_intake.hpp"
#include "app/exit.hpp"
#include "app/export/export.hpp"
#include "app/quantities.hpp"
#include "app/seeds/seed_reader.hpp"
#include "crawler/archive/stored_page.hpp"
#include "frontier/fault_policy.hpp"

namespace seine {
namespace {

struct FolderCall {
  std::string dir;
  std::vector<std::string> urls;
  std::vector<std::string> hosts;
  bool failed = false;
  bool json = false;
  bool raw = false;
  ExportCall exported;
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
  const Summary summary = StoredCrawl(call.dir).summary;
  if (call.json) {
    std::cout << books_json(summary.books) << '\n';
  } else {
    std::cout << books_text(summary.books) << limits_text(summary.books)
              << seed_problems_text(summary.seed_problems);
  }
}

void cat(const FolderCall& call) {
  const StoredCrawl crawl(call.dir);
  const std::string url = typed_url(call.urls.front());
  const auto bytes = crawl.store->get(Table::urls, Fingerprinter(crawl.summary.seed)(url));
  if (!bytes) throw std::runtime_error(url + " is not in this crawl");
  const auto record = decode<UrlRecord>(*bytes);
  if (!record.archive.stored) {
    throw std::runtime_error(
        url + " is not in the archive: " +
        (record.state == UrlState::queued ? "it is still queued"
         : record.state == UrlState::fetched
             ? "it was fetched with --no-warc"
             : "it was not fetched (" + std::string(policy_for(record.fault).name) + ')'));
  }
  StoredPage page = read_page(crawl.folder.archive(), {record.archive.file, record.archive.offset});
  const bool whole = call.raw ? page.truncation == Truncation::none : decode_page(page);
  if (!(std::cout << page.body).flush()) throw std::runtime_error("cannot write the page");
  if (!whole) std::cerr << "seine: this is only the start of the page\n";
}

void explain_url(const FolderCall& call) {
  const StoredCrawl crawl(call.dir);
  const std::string& typed = call.urls.front();
  const Explanation found = explain(seed_url(typed).value_or(typed), *crawl.store, crawl.summary);
  std::cout << (call.json ? explanation_json(found) + '\n' : explanation_text(found));
}

void export_urls(const FolderCall& call) { export_crawl(StoredCrawl(call.dir), call.exported, std::cout); }

void forget(const FolderCall& call) {
  if (call.urls.empty() && call.hosts.empty() && !call.failed)
    throw WrongCall("say what to forget: URLs, --host or --failed");
  std::vector<std::string> urls;
  std::vector<std::string> hosts;
  for (const std::string& typed : call.urls) urls.push_back(typed_url(typed));
  if (!call.hosts.empty()) hosts = known_hosts(StoredCrawl(call.dir), call.hosts);

  StoppedCrawl crawl(call.dir, Partition::Start::as_saved);
  Partition& partition = crawl.partition();
  std::uint64_t count = 0;
  bool all_known = true;
  for (const std::string& url : urls) {
    const auto state = partition.forget(url);
    if (!state)
      std::cerr << "seine: " << url
                << " is not in this crawl; give it to seine crawl as a seed, with --audit 1\n";
    all_known &= state.has_value();
    count += state && state != UrlState::queued ? 1 : 0;
  }
  if (call.failed || !hosts.empty()) {
    count += partition.requeue_if(
        [&](const UrlRecord& record) {
          const bool failed = record.state == UrlState::failed || record.fault == Fault::robots_unavailable;
          return (failed || !call.failed) &&
                 (hosts.empty() ||
                  std::count(hosts.begin(), hosts.end(), UrlView(record.url).authority()) > 0);
        },
        Revisit::forgotten);
  }
  partition.close();
  std::cout << "Queued " << show_count(count) << (count == 1 ? " URL" : " URLs")
            << " again, for the crawl's next run.\n";
  if (!all_known) throw Exit(ExitStatus::failed);
}

void rebuild(const FolderCall& call) {
  StoppedCrawl crawl(call.dir, Partition::Start::rebuilding_the_filter);
  crawl.partition().close();
  const Books books = crawl.partition().progress().books;
  std::cout << "Rebuilt the filter of " << show_count(books.links.verdicts[Verdict::accepted])
            << " URLs: " << show_bytes(books.filter.bytes) << " in " << books.filter.layers << " layer.\n";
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
  command.add_flag("--broken", call.broken, "Only broken links, each with a page that has it");
  command.add_option("--pages", call.pages, "Also write the stored pages to this new folder; 2xx by default")
      ->type_name("FOLDER");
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
      add_folder_command(program, "forget", "Queue known URLs of a stopped crawl again", call, forget);
  again.add_option("URL", call->urls, "These URLs")->type_name("");
  again.add_option("--host", call->hosts, "Every URL of this host")
      ->type_name("HOST")
      ->allow_extra_args(false);
  again.add_flag("--failed", call->failed,
                 "Every URL that got no answer; with --host, only those of that host");
}

void add_rebuild_command(CLI::App& filter) {
  add_folder_command(filter, "rebuild", "Rebuild a stopped crawl's filter from its store, in one layer",
                     std::make_shared<FolderCall>(), rebuild);
}

}  // namespace seine
