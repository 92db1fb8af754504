// Compares the scan's links with Gumbo's on every page of a folder, and fails if they differ.
#include <iostream>

#include "bench/scan/pages.hpp"
#include "tests/crawler/parse/html/gumbo_links.hpp"

namespace {

using Links = std::vector<std::string>;

std::size_t print_only_in(const Links& these, const Links& others, const std::string& label) {
  Links only;
  std::set_difference(these.begin(), these.end(), others.begin(), others.end(), std::back_inserter(only));
  for (const std::string& link : only) std::cout << label << link << '\n';
  return only.size();
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace seine::testing;
  if (argc != 2) throw std::runtime_error("usage: scan_check FOLDER");
  const auto pages = seine::bench::read_pages(argv[1]);
  std::size_t links = 0;
  std::size_t differences = 0;
  for (const auto& page : pages) {
    const Links theirs = as_set(gumbo_links(page.bytes));
    links += theirs.size();
    for (const bool assets : {false, true}) {
      const Links ours = as_set(scanned_links(page.bytes, assets));
      differences += print_only_in(ours, theirs, page.path + ": only seine: ");
      differences += print_only_in(theirs, ours, page.path + ": only Gumbo: ");
    }
  }
  std::cout << pages.size() << " pages, " << links << " links, " << differences << " differences\n";
  return differences == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
