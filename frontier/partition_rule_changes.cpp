// What the Partition does when a run's rules are not those of the run before.
#include "frontier/blocklist/blocklist.hpp"
#include "frontier/partition.hpp"

namespace seine {
namespace {

// The limits whose refusals are stored with their URL, and which of them have been raised.
class RaisedLimits {
 public:
  RaisedLimits(const RuleSettings& before, const RuleSettings& now)
      : depth(before.max_depth && now.max_depth.value_or(UINT32_MAX) > *before.max_depth) {
    const auto compare = [&](Trap trap, std::uint32_t TrapLimits::*limit) {
      const std::uint32_t old = before.traps.*limit;
      (*this)[trap] = old != 0 && (now.traps.*limit == 0 || now.traps.*limit > old);
    };
    compare(Trap::repeats, &TrapLimits::repeats);
    compare(Trap::growth, &TrapLimits::growth);
    compare(Trap::calendar, &TrapLimits::years_ahead);
    compare(Trap::run, &TrapLimits::run);
    compare(Trap::subdomains, &TrapLimits::subdomains);
    compare(Trap::redirects, &TrapLimits::redirects);
  }

  bool any() const { return depth || traps != decltype(traps){}; }
  bool& operator[](Trap trap) { return traps[static_cast<std::size_t>(trap)]; }
  // For a refusal that has a URL.
  bool& operator[](const Refusal& refusal) {
    return refusal.reason == Verdict::too_deep ? depth : (*this)[refusal.trap];
  }

  bool depth;
  std::array<bool, trap_names.size()> traps{};
};

std::string changed_flags(const RuleSettings& before, const RuleSettings& now) {
  std::string flags;
  const auto add = [&](bool changed, const char* flag) {
    if (changed) flags.append(flags.empty() ? "" : ", ").append(flag);
  };
  add(before.scope != now.scope, "--scope");
  add(before.include != now.include, "--include");
  add(before.exclude != now.exclude, "--exclude");
  add(before.blocklist_digest != now.blocklist_digest, "--blocklist");
  add(before.strip_parameters != now.strip_parameters, "--strip-param");
  add(before.max_depth.value_or(UINT32_MAX) > now.max_depth.value_or(UINT32_MAX), "--max-depth");
  return flags;
}

}  // namespace

// The new rules are stored last, so a run that follows a crash in between does the rest.
void Partition::adopt_rules() {
  RuleSettings now = options_.rules;
  if (const Blocklist* blocklist = options_.rules.blocklist) now.blocklist_digest = blocklist->digest();
  if (const auto before = ledger_.read<RuleSettings>(Table::settings, {})) {
    const bool lists_changed =
        before->exclude != now.exclude || before->blocklist_digest != now.blocklist_digest;
    if (const std::string flags = changed_flags(*before, now); !flags.empty()) {
      summary_.rules_have_changed = true;
      options_.notify("Changed since the last run: " + flags +
                      ". That counts for links found from now on. What is queued stays queued" +
                      (lists_changed ? " unless --exclude or a blocklist names it" : "") +
                      ", and `seine forget` has a page's links read again.");
    }
    if (lists_changed) requeue_excluded_urls();
    offer_cut_links(*before);
  }
  ledger_.write<RuleSettings>(Table::settings, {}, now);
}

// So a pattern that was too wide for one run costs the crawl none of its queue.
void Partition::requeue_excluded_urls() {
  if (summary_.books.urls.dropped_as_excluded == 0) return;
  const std::uint64_t count =
      requeue_if([](const UrlRecord& url) { return url.fault == Fault::excluded; }, Revisit::forgotten);
  if (count > 0)
    options_.notify("URLs that were dropped as excluded, and are now queued again: " + std::to_string(count));
}

void Partition::offer_cut_links(const RuleSettings& before) {
  RaisedLimits raised(before, options_.rules);
  if (!raised.any()) return;
  RaisedLimits cleared = raised;  // no longer keep any URL out
  LinkBooks& books = summary_.books.links;
  const std::uint64_t accepted_before = books.verdicts[Verdict::accepted];

  store_.scan(Table::refusals, [&](Key fingerprint, std::string_view bytes) {
    const auto refusal = decode<Refusal>(bytes);
    if (refusal.url.empty() || !raised[refusal]) return;
    // A page without its text is still being retried, and will give its links again.
    const UrlRecord page = ledger_.read<UrlRecord>(Table::urls, refusal.via).value_or(UrlRecord());
    if (page.url.empty()) return;

    LinkList link;
    link.add(refusal.url, static_cast<LinkKind>(refusal.link_kind));
    Candidates again = judge_links({UrlView(page.url), page.depth, {}, page.sitemap}, link);
    if (refusal.reason == Verdict::trap ? again.books.traps[refusal.trap] > 0
                                        : again.books.verdicts[Verdict::too_deep] > 0) {
      cleared[refusal] = false;
      return;
    }
    commit_if_backlogged();
    const auto pass = seen_.admit(again);
    --books.verdicts[refusal.reason];
    if (refusal.reason == Verdict::trap) --books.traps[refusal.trap];
    ledger_.erase(Table::refusals, fingerprint);
    enqueue(again, page.url);
  });

  // What is left under such a limit are further links to the URLs that have just been offered.
  const auto make_repeats = [&](Verdict reason, std::uint64_t count) {
    books.verdicts[reason] -= count;
    books.verdicts[Verdict::seen] += count;
  };
  if (cleared.depth) make_repeats(Verdict::too_deep, books.verdicts[Verdict::too_deep]);
  for (std::size_t i = 0; i < cleared.traps.size(); ++i) {
    if (cleared.traps[i]) make_repeats(Verdict::trap, std::exchange(books.traps.values[i], 0));
  }
  if (const std::uint64_t count = books.verdicts[Verdict::accepted] - accepted_before; count > 0) {
    options_.notify(
        "The limits are wider than in the last run. URLs that were cut off then, and are now queued: " +
        std::to_string(count));
  }
}

}  // namespace seine
