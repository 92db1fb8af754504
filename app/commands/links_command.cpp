#include <CLI/CLI.hpp>
#include <iostream>
#include <system_error>

#include "app/commands/commands.hpp"
#include "app/commands/page_input.hpp"
#include "crawler/parse/html/page_links.hpp"
#include "crawler/parse/media_type.hpp"
#include "crawler/robots/product_token.hpp"
#include "frontier/admission/session_ids.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {
namespace {

struct LinksOptions {
  std::string base;
  std::string content_type;
  std::string user_agent;
  RuleSettings rules;
  bool assets = false;
};

void print_canonical(const LinkList& links, const UrlView& base, const ParameterStripper& stripper) {
  std::string url;
  for (std::size_t i = 0; i < links.size(); ++i) {
    url.clear();
    if (append_canonical(links[i].text, &base, url) != UrlError::none) continue;
    stripper.strip(url, 0);
    std::cout << url << '\n';
  }
  if (!std::cout.flush()) throw std::system_error(errno, std::generic_category(), "cannot write the links");
}

void run_links(const LinksOptions& options) {
  const std::string address = page_address(options.base);
  const PageContext page{.url = UrlView(address),
                         .content_type = options.content_type,
                         .agent = product_token(options.user_agent),
                         .assets = options.assets};
  const auto find_links =
      media_type_of(options.content_type) == "text/css" ? find_css_links : find_html_links;
  LinkList links;
  const ScanResult result = find_links(read_page_input(max_scanned_bytes), page, links);
  print_canonical(links, links.base.empty() ? page.url : UrlView(links.base), link_stripper(options.rules));

  if (links.nofollow)
    std::cerr << "seine: the page is marked nofollow, so a crawl would not follow these links\n";
  if (result.too_many_links) {
    std::cerr << "seine: the list is incomplete, because a page is limited to " << show_count(max_page_links)
              << " links, " << show_bytes(max_page_link_bytes) << " of links, or "
              << show_bytes(max_scanned_bytes) << " of input\n";
  }
}

}  // namespace

void add_links_command(CLI::App& program) {
  const auto options = std::make_shared<LinksOptions>();
  CLI::App& command =
      *program.add_subcommand("links", "Print the links in a page read from standard input, one per line");
  command.add_option("--base", options->base, "The page's URL, used to resolve relative links")
      ->type_name("URL")
      ->required();
  command.add_flag("--assets", options->assets, "Also list images, scripts, media and style sheets");
  command
      .add_option("--content-type", options->content_type,
                  "The page's Content-Type. Use it to set the charset, or for CSS or XHTML")
      ->type_name("TYPE");
  command
      .add_option("--strip-param", options->rules.strip_parameters,
                  "Remove this query parameter from URLs. 'utm_*' matches a prefix")
      ->type_name("NAME")
      ->delimiter(',');
  command.add_flag("--keep-session-ids", options->rules.keep_session_ids,
                   "Do not remove session IDs, such as jsessionid, from links");
  command
      .add_option("--user-agent", options->user_agent, "Also obey nofollow tags addressed to this User-Agent")
      ->type_name("TEXT");
  command.callback([options] { run_links(*options); });
}

}  // namespace seine
