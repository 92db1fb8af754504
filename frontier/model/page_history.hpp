// What later visits find out about a page, and when a continuous crawl makes the next.
#pragma once

#include "frontier/model/lease.hpp"
#include "frontier/model/manifest.hpp"

namespace seine {

// What a record said before the outcome of a visit went into it.
struct EarlierVisit {
  explicit EarlierVisit(const UrlRecord&);

  Time time;
  Time page_time;  // of its last good answer; zero if it has had none
  std::uint64_t page_bytes = 0;
  bool was_gone = false;
};

// Call once the outcome of a later visit is in the record. Returns whether the page is new, changed or gone.
bool note_changes(UrlRecord&, const EarlierVisit&, const Outcome&);

// Sets the interval after a visit that came `elapsed` after the one before.
//
// The interval follows the square root of the page's mean time between changes, which keeps the most pages
// fresh for a given number of requests. One in proportion to that time, as from halving and doubling, spends
// so much on busy pages that a fixed interval does better (Cho and Garcia-Molina, 2003).
void adapt_interval(PageHistory&, Duration elapsed, bool changed, RevisitBounds);

enum class PageChange : std::uint8_t { added, changed, gone };
constexpr std::array<std::string_view, 3> page_change_names = {"new", "changed", "gone"};

struct DatedChange {
  PageChange change;
  Time time;  // when it was found
};

// How the page differs from what was known at `since`, or without that, from what the crawl first found.
std::optional<DatedChange> change_of(const UrlRecord&, std::optional<Time> since);

}  // namespace seine
