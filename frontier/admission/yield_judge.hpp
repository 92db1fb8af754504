// Tells an endless site from a large one, by what its pages bring.
//
// A page is fruitless if all its text and the pattern of each of its new links have been met on its host
// before. Its links are still followed, and each notes its family. A family's count rises with every
// fruitless page that it leads to, and returns to zero when it leads to anything new.
//
// A link is set aside only if its family's count has reached the limit, and its page is fruitless and takes
// the same step again that led to it. Every endless site comes to that. A finite one that repeats itself,
// such as a manual in many versions, does not.
//
// All this is remembered in tables of a fixed size, and for one run. To forget can only let more links
// through. Safe from any thread.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "frontier/admission/link_pattern.hpp"
#include "frontier/fingerprint.hpp"
#include "frontier/link.hpp"

namespace seine {

class YieldJudge {
 public:
  struct Link {
    UrlView url;
    Trail* trail = nullptr;  // of a link from a fruitless page, it is written
    bool is_set_aside = false;
  };

  // A `limit` of 0 sets nothing aside.
  YieldJudge(std::uint32_t limit, Fingerprinter fingerprint) : limit_(limit), fingerprint_(fingerprint) {}

  // For a page that was fetched, with those of its links whose URLs are new.
  void judge(UrlView page, const Trail&, const ContentReader&, std::span<Link>);

 private:
  // Relaxed throughout: a stale or lost value shifts a count by one.
  using Slots = std::vector<std::atomic<std::uint32_t>>;

  bool is_new(std::uint64_t host, std::uint64_t feature);
  bool has_new_content(std::uint64_t host, const Content&);
  std::uint32_t count_of(std::uint32_t family) const;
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
