#include <CLI/CLI.hpp>
#include <boost/json/serialize.hpp>
#include <iostream>

#include "app/commands/commands.hpp"
#include "app/commands/page_input.hpp"
#include "app/export/page_json.hpp"
#include "base/ascii.hpp"

namespace seine {
namespace {

struct ExtractCall {
  std::string base;
  std::string content_type;
  std::string format;
  std::vector<std::string> selected;
  bool whole = false;
};

void run_extract(const ExtractCall& call) {
  const std::string url = page_address(call.base);
  const std::string unnamed = call.selected.empty() ? "markdown" : "json";
  const std::string format = call.format.empty() ? unnamed : ascii::lower(call.format);
  if (format != "markdown" && format != "text" && format != "json")
    refuse_flag("--format", call.format, "markdown, text or json");
  if (format != "json" && !call.selected.empty()) throw UsageError("--select adds fields to --format json");
  const SelectedFields fields(call.selected);

  const extract::Page page(read_page_input(extract::max_document_bytes), call.content_type, UrlView(url),
                           call.whole);
  const std::string text =
      page.write(format == "markdown" ? extract::TextFormat::markdown : extract::TextFormat::plain);
  if (format == "json") {
    std::cout << page_json(url, page, text, fields) << '\n';
  } else {
    std::cout << text;
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write the text");
  if (page.document.is_cut_short())
    std::cerr
        << "seine: the text is incomplete, because the page is too large or its markup too deeply nested\n";
}

}  // namespace

void add_extract_command(CLI::App& program) {
  const auto call = std::make_shared<ExtractCall>();
  CLI::App& command = *program.add_subcommand(
      "extract", "Print the main content of a page read from standard input, as Markdown");
  command.add_option("--base", call->base, "The page's URL, used to resolve relative links")
      ->type_name("URL")
      ->required();
  command.add_option("--format", call->format, "Output format: markdown (default), text or json")
      ->type_name("FORMAT");
  command.add_flag("--whole", call->whole, "Keep the whole page, with its menus and its footer");
  command
      .add_option("--select", call->selected,
                  "Add a field to the JSON, with the text that a CSS selector finds")
      ->type_name("NAME=CSS")
      ->allow_extra_args(false);
  command
      .add_option("--content-type", call->content_type, "The page's Content-Type. Use it to set the charset")
      ->type_name("TYPE");
  command.footer("Example: seine extract --base https://example.org/a < a.html\n");
  command.callback([call] { run_extract(*call); });
}

}  // namespace seine
