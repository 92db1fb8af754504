#pragma once

#include <bitset>

#include "app/export/export.hpp"

namespace seine {

// Which URLs an export is for. Any thread may ask.
class Selection {
 public:
  // Throws UsageError.
  Selection(const StoredCrawl&, const ExportCall&);

  bool includes(UrlState, int status) const;
  bool includes_host(std::string_view name) const;
  // Whether its stored page is wanted: one with 2xx, unless other statuses are asked for.
  bool includes_page(const UrlRecord&) const;

 private:
  void add_status(const std::string& text);

  bool is_for_pages_;
  bool is_for_broken_;
  std::bitset<url_state_names.size()> states_;
  std::bitset<1000> statuses_;
  std::vector<std::string> hosts_;
};

}  // namespace seine
