#include "app/export/selection.hpp"

#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "frontier/model/last_good.hpp"

namespace seine {

Selection::Selection(const StoredCrawl& crawl, const ExportCall& call)
    : is_for_pages_(!call.pages.empty() || !call.markdown.empty() || call.text || call.links),
      is_for_broken_(call.broken),
      hosts_(known_hosts(crawl, call.hosts)) {
  for (const std::string& name : call.states) {
    const auto* found = std::find(url_state_names.begin(), url_state_names.end(), ascii::lower(name));
    if (found == url_state_names.end()) refuse_flag("--state", name, "queued, fetched, failed or dropped");
    states_.set(found - url_state_names.begin());
  }
  for (const std::string& status : call.statuses) add_status(ascii::lower(status));
}

bool Selection::includes(UrlState state, int status) const {
  // A page stays in the archive while its revisit is queued, or has failed.
  const bool has_status = state == UrlState::fetched || is_for_pages_;
  return (states_.none() || states_[static_cast<std::size_t>(state)]) &&
         (statuses_.none() || (has_status && status < 1000 && statuses_[status]));
}

bool Selection::includes_host(std::string_view name) const {
  return hosts_.empty() || std::find(hosts_.begin(), hosts_.end(), name) != hosts_.end();
}

bool Selection::includes_page(const UrlRecord& url) const {
  const bool was_better = revisit_has_failed(url) && includes(url.state, url.last_good.status);
  const int status = was_better ? url.last_good.status : url.status;
  const bool takes_any_status = is_for_broken_ || statuses_.any();
  return (status / 100 == 2 || (takes_any_status && status != 0)) && includes(url.state, status) &&
         includes_host(UrlView(url.url).authority());
}

void Selection::add_status(const std::string& text) {
  const bool whole_class = text.ends_with("xx");
  const std::string first = whole_class ? text.substr(0, text.size() - 2) + "00" : text;
  if (first.size() != 3 || !std::all_of(first.begin(), first.end(), ascii::is_digit))
    refuse_flag("--status", text, "a status such as 404, or a class such as 5xx");
  for (int i = 0; i < (whole_class ? 100 : 1); ++i) statuses_.set(std::stoi(first) + i);
}

}  // namespace seine
