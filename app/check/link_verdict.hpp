#pragma once

#include "app/check/link_report.hpp"
#include "app/export/url_records.hpp"

namespace seine {

enum class LinkResult { works, broken, uncertain, unchecked };

struct LinkVerdict {
  LinkResult result = LinkResult::works;
  LinkFinding finding;  // without sources and chain
};

// By the end of a link's redirects. `was_for_check`: the crawl meant to fetch all that it has queued.
LinkVerdict verdict_on(const RedirectChain&, const Store&, bool was_for_check);

}  // namespace seine
