#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "app/crawl/stored_crawl.hpp"

namespace seine {

// As the user typed it. An empty list chooses all.
struct ExportCall {
  std::string format;
  std::vector<std::string> states;
  std::vector<std::string> statuses;  // "404" or "4xx"
  std::vector<std::string> hosts;
  bool broken = false;
  bool seeds = false;    // in place of the URLs
  bool changes = false;  // the same
  std::string since;
  std::string pages;  // the folder to write them to
  bool keep_links = false;
  std::string markdown;  // a folder too
  bool text = false;
  bool whole = false;
  std::vector<std::string> selected;
  bool links = false;
  std::string wacz;
  std::string screenshots;  // a folder
};

// Writes a row for each chosen URL, in no order, or whatever else the call asks for. Throws UsageError.
void export_crawl(const StoredCrawl&, ExportCall, std::ostream&);

}  // namespace seine
