#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "frontier/admission/patterns.hpp"
#include "frontier/admission/scope.hpp"
#include "frontier/admission/trap_detector.hpp"
#include "frontier/model/lease.hpp"
#include "frontier/model/link.hpp"
#include "frontier/model/records.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/parameter_stripper.hpp"

namespace seine {

// The seeds or links of one call, on their way from the rules through the seen set to the queues.
struct Candidates {
  struct Item {
    std::size_t start = 0;  // of its canonical form in `texts`
    std::uint32_t length = 0;
    std::uint32_t depth = 0;
    Key fingerprint;
    TrapState trap_state;
    LinkKind kind = LinkKind::page;
    Verdict verdict = Verdict::accepted;    // so far
    const UrlMetadata* metadata = nullptr;  // the caller's
    Time modified;                          // as its sitemap says
    float cash = 0;                         // what its page passes on to it, see importance.hpp
    std::int8_t boost = 0;
  };

  std::string_view url(const Item& item) const { return {texts.data() + item.start, item.length}; }

  std::string texts;
  std::vector<Item> items;  // every seed; of links, those that passed the rules, and every redirect
  LinkStats stats;          // counts each seed or link once its verdict is final
  std::string scope_additions;
  // Those that the rules refused, without `via`: all if they are logged, or else an example of each reason.
  std::vector<SkippedLink> skips;
  std::vector<std::pair<Key, Refusal>> refusals;  // to be stored; without `via`
};

// Where a URL's Refusal is stored. One page's nofollow must not hide that another page's link was only cut
// off by a limit, so it has a key of its own.
inline Key refusal_key(Key fingerprint, Verdict reason) {
  return {fingerprint.high, reason == Verdict::nofollow ? ~fingerprint.low : fingerprint.low};
}

// The document that links were found in.
struct Referrer {
  static Referrer of(const UrlRecord& page) {
    return {UrlView(page.url), page.depth, page.trap_state,
            page.sitemap ? LeaseKind::sitemap : LeaseKind::page, page.status / 100 == 3};
  }

  UrlView url;
  std::uint32_t depth = 0;
  TrapState trap_state;
  LeaseKind kind = LeaseKind::page;
  bool has_moved = false;  // its status is 3xx
};

// All that is decided about a link before the filter sees it. Safe from any thread.
class Rules {
 public:
  // What only a partition knows.
  struct Checks {
    // Whether the host is new, and its domain has all the hosts it may have.
    std::function<bool(UrlView)> is_one_host_too_many;
    std::function<bool(Key fingerprint)> was_accepted;
    std::function<bool(Key fingerprint)> was_set_aside;
  };

  Rules(const RuleOptions&, Fingerprinter, bool all_skips = false);

  void restore_scope(std::string_view additions);

  // Seeds widen the scope. Only the exclusions and the blocklist refuse them.
  Candidates judge_seeds(std::span<const std::string_view> seeds, SeedSource);
  // Returns what the scope's `restore` needs, if the redirect shows that a seed is a directory.
  std::string note_redirect(UrlView from, UrlView to);
  Candidates judge_links(const Referrer&, const LinkList&, const Checks&) const;
  // For a page that was fetched, with those of its candidates whose URLs are new. It may set some aside.
  void detect_traps(const Referrer&, const ContentReader&, std::span<Candidates::Item* const> unknown,
                    const Checks&, Candidates&);
  // Takes a link that has passed `judge_links` for a trap after all.
  void set_aside(Candidates::Item& item, Candidates& among) const {
    skip_as_trap(Trap::fruitless, item, among);
  }
  // Adds a link that has passed `judge_links` in another partition, which could not count this one's hosts.
  void add_judged(std::string_view url, Candidates::Item, const Checks&, Candidates&) const;
  // What would keep a URL out, whichever page linked it. Sets `canonical` if the URL has such a form.
  std::optional<Refusal> refusal(std::string_view absolute_url, std::string& canonical) const;
  // By the exclusions and the blocklist alone, which hold for any URL however it was found.
  Verdict judge_lists(UrlView url) const { return lists()->judge(url); }
  // Those two can change during a run. A snapshot stays as it is.
  struct Lists {
    Lists(const std::vector<std::string>& flags, ExcludeChanges, std::shared_ptr<const Blocklist>);
    Verdict judge(UrlView) const;
    // The exclusion that matches, or null.
    const std::string* pattern_for(UrlView) const;

    const ExcludeChanges changes;
    const std::vector<std::string> exclude;  // as they stand after those
    const Patterns patterns{exclude};
    const std::shared_ptr<const Blocklist> blocklist;  // may be null
  };
  std::shared_ptr<const Lists> lists() const;
  // Ignored if it has later ones, as another partition of the node may have given it.
  void set_exclude_changes(ExcludeChanges);
  void set_blocklist(std::shared_ptr<const Blocklist>);
  bool has_seed_at(UrlView) const;
  bool keeps_routes() const { return options_.keeps_routes(); }
  const ParameterStripper& stripper() const { return link_stripper_; }

 private:
  UrlError append_link(std::string_view text, UrlView base, const Referrer&, Candidates&,
                       Candidates::Item&) const;
  // For a URL in the scope.
  Verdict judge_place(UrlView, const Candidates::Item&, const Referrer&, const Lists&) const;
  void skip_as_trap(Trap, Candidates::Item&, Candidates&) const;
  void note_skip(std::string_view text, const Candidates::Item&, Trap, bool as_example, Candidates&) const;
  std::string rule_against(UrlView, Verdict) const;

  const RuleOptions& options_;
  Fingerprinter fingerprint_;
  bool all_skips_;
  ParameterStripper seed_stripper_;
  ParameterStripper link_stripper_;
  Patterns include_;
  mutable std::mutex lists_mutex_;
  std::shared_ptr<const Lists> lists_;
  mutable std::shared_mutex scope_mutex_;
  Scope scope_;
  TrapDetector trap_detector_;
  // Fingerprints whose refusal was stored lately. It spares the store the links that every page repeats.
  mutable std::vector<std::atomic<std::uint64_t>> noted_ = std::vector<std::atomic<std::uint64_t>>(1 << 16);
};

}  // namespace seine
