// Tells an endless site from a large one, by what its pages bring.
//
// A page is fruitless if all its text and the pattern of each of its new links have been met on its host
// before. Its links are still followed, and each notes its family. They are set aside in one of two ways,
// since an endless site is either long or bushy:
//
// - A link that counts on or replaces words is set aside once its family has led to too many fruitless pages
//   in a row, if it takes the same step again that led to its page.
// - Variants of a URL multiply, so the queue follows them depth first. In a finite tree that soon comes to
//   something new. Where it does not, the families of all variants on the last page are endless, and their
//   links are set aside on any fruitless page. So is a known link with a new session's id, on any page.
//
// All this is remembered in tables of a fixed size, and for one run; a link's TrapState keeps a count over a
// restart. To forget can only let more links through. Safe from any thread.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "frontier/admission/link_pattern.hpp"
#include "frontier/model/fingerprint.hpp"
#include "frontier/model/link.hpp"

namespace seine {

class TrapDetector {
 public:
  struct Link {
    UrlView url;
    TrapState* trap_state = nullptr;  // of a link from a fruitless page, it is written
    bool is_set_aside = false;  // it may be so from an earlier visit, which holds unless the page has changed
  };

  // A `limit` of 0 sets nothing aside.
  TrapDetector(std::uint32_t limit, Fingerprinter fingerprint) : limit_(limit), fingerprint_(fingerprint) {}

  // For a page that was fetched, with those of its links whose URLs are new.
  void judge(UrlView page, const TrapState&, const ContentReader&, std::span<Link>);

 private:
  // Relaxed throughout: a stale or lost value shifts a count by one.
  using Slots = std::vector<std::atomic<std::uint32_t>>;

  struct Family {
    std::uint32_t family = 0;
    Step step = Step::words;
    bool is_new = true;  // its pattern
  };

  std::vector<Family> classify_links(std::uint64_t host, UrlView page, std::span<const Link>);
  bool is_new(std::uint64_t host, std::uint64_t feature);
  bool has_new_content(std::uint64_t host, const ContentReader&);
  bool has_new_content(std::uint64_t host, const Content&);
  bool has_many_variants(std::uint64_t host);
  std::uint32_t count_fruitless(const TrapState&);
  bool goes_too_far(const Family&, const TrapState& page, TrapState& next, bool content_is_known);
  std::optional<std::uint32_t> count_of(std::uint32_t family) const;
  void set_count(std::uint32_t family, std::uint32_t count);
  std::uint64_t limit_for(Step, bool content_is_known) const;

  const std::uint32_t limit_;
  const Fingerprinter fingerprint_;
  // What was met twice is kept apart, so that the features of a broad crawl do not push it out.
  Slots met_once_ = Slots(1 << 19);
  Slots met_again_ = Slots(1 << 18);
  std::vector<std::atomic<std::uint64_t>> counts_ = std::vector<std::atomic<std::uint64_t>>(1 << 16);
};

}  // namespace seine
