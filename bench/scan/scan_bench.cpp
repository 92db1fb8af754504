// The link scan beside Gumbo and libxml2's SAX parser: one thread, on a folder of pages held in memory.
#include <libxml/HTMLparser.h>

#include <cstdio>
#include <ctime>
#include <functional>

#include "bench/scan/pages.hpp"
#include "frontier/url/canonical.hpp"
#include "tests/crawler/parse/html/gumbo_links.hpp"

namespace {

using namespace seine;
using bench::Page;

std::size_t scan(const Page& page, bool assets, bool resolve) {
  static LinkList links;
  static std::string urls;
  const std::string address = "http://example.test/" + page.path;
  links.clear();
  find_html_links(page.bytes, {UrlView(address), "text/html", "seine", assets}, links);
  if (!resolve) return links.size();

  const UrlView base(links.base.empty() ? address : links.base);
  std::size_t resolved = 0;
  urls.clear();
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (append_canonical(links[i].text, &base, urls) == UrlError::none) ++resolved;
  }
  return resolved;
}

// Counts anchors and builds no tree, which is the least that libxml2 can be asked to do.
std::size_t libxml2_anchors(const Page& page) {
  htmlSAXHandler handler{};
  handler.startElement = [](void* count, const xmlChar* name, const xmlChar** attributes) {
    if (attributes == nullptr || xmlStrEqual(name, BAD_CAST "a") == 0) return;
    for (; *attributes != nullptr; attributes += 2) {
      *static_cast<std::size_t*>(count) += xmlStrEqual(*attributes, BAD_CAST "href");
    }
  };
  std::size_t count = 0;
  const std::unique_ptr<htmlParserCtxt, void (*)(htmlParserCtxt*)> parser(
      htmlCreateMemoryParserCtxt(page.bytes.data(), static_cast<int>(page.bytes.size())), htmlFreeParserCtxt);
  if (!parser) return 0;
  *parser->sax = handler;
  parser->userData = &count;
  htmlParseDocument(parser.get());
  return count;
}

struct Contender {
  const char* name;
  std::function<std::size_t(const Page&)> count_links;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3)
    throw std::runtime_error("usage: scan_bench FOLDER [START-OF-A-CONTENDER'S-NAME]");
  const std::vector<Page> pages = bench::read_pages(argv[1]);
  double megabytes = 0;
  for (const Page& page : pages) megabytes += static_cast<double>(page.bytes.size()) / 1e6;
  std::printf("%zu pages, %.1f MB; processor time, the best of 3 passes\n", pages.size(), megabytes);

  const Contender contenders[] = {
      {"seine", [](const Page& page) { return scan(page, false, false); }},
      {"seine, and canonical forms", [](const Page& page) { return scan(page, false, true); }},
      {"seine --assets", [](const Page& page) { return scan(page, true, false); }},
      {"libxml2 SAX", libxml2_anchors},
      {"Gumbo", [](const Page& page) { return testing::gumbo_links(page.bytes).size(); }},
  };
  for (const Contender& contender : contenders) {
    if (argc == 3 && !std::string_view(contender.name).starts_with(argv[2])) continue;
    double best = 1e9;
    std::size_t links = 0;
    for (int pass = 0; pass < 3; ++pass) {
      const std::clock_t start = std::clock();
      links = 0;
      for (const Page& page : pages) links += contender.count_links(page);
      best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
    std::printf("%-28s %8.3f s %7.0f MB/s %9zu links\n", contender.name, best, megabytes / best, links);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
