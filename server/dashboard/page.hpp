// The dashboard's page: the files of page/ and Chart.js, made into one when the program is built.
#pragma once

#include <string>

#include "server/dashboard/history.hpp"
#include "server/http/live_crawl.hpp"

namespace seine {

// The page that asks the server for its figures. It holds none itself.
std::string live_page();
// What it asks for. Where it will have no server, it is given hosts, and with them the explanations of its
// examples. `filter_search` picks among the named filters. This is no public interface: it changes with the
// page.
std::string page_figures(const LiveCrawl&, const History&, const HostPage* hosts,
                         std::string_view filter_search = {});
// What it asks for to fill its tables of pages and of broken links.
std::string page_list(const LiveCrawl&, std::string_view search);
// The same page with those figures inside, as one file that needs no other.
std::string page_with(std::string_view figures);

}  // namespace seine
