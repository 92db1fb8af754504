// Telling an endless site from a large one, by a link's form and by the way that led to it.
#pragma once

#include <optional>

#include "frontier/link.hpp"
#include "frontier/options.hpp"
#include "frontier/url/url_view.hpp"
#include "storage/books.hpp"
#include "storage/records.hpp"

namespace seine {

// Judges the links of one page. The rules, each under the name of its limit:
//
//   repeats    One path segment more often than the limit, half as many again repeated segments in
//              all, or one name=value more often than the limit. Numbers do not count as segments.
//   growth     More links in a row than the limit, each of which only lengthens the URL before it.
//   calendar   Twelve links in a row from date to date, and the next leads further from today, to a
//              year before 1990 or more than the limit ahead. Where a URL speaks of a calendar but
//              holds no date that can be read, a run of 500 numbered pages.
//   run        More links in a row than the limit that change only numbers.
//   redirects  More redirects in a row than the limit.
//   sitemaps   Sitemap indexes nested more than five deep.
class TrapJudge {
 public:
  TrapJudge(const TrapLimits& limits, int this_year, UrlView page, const Trail& trail);

  // Sets `next` to the link's trail, unless the link is a trap.
  std::optional<Trap> judge(UrlView link, LinkKind kind, Trail& next) const;

 private:
  bool leaves_the_present(int month) const;

  const TrapLimits& limits_;
  int this_year_;
  UrlView page_;
  const Trail& trail_;
  std::optional<int> page_month_;
};

}  // namespace seine
