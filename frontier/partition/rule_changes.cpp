#include "frontier/partition/rule_changes.hpp"

#include "frontier/admission/blocklist/blocklist.hpp"
#include "frontier/partition/commit.hpp"
#include "frontier/partition/requeue.hpp"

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
    for (std::size_t i = 0; i < before.traps.lifted.size(); ++i) traps[i] = before.traps.lifted[i] != 0;
    compare(Trap::fruitless, &TrapLimits::fruitless);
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

bool has_lost_one(const std::vector<std::string>& before, const std::vector<std::string>& now) {
  return std::ranges::any_of(before,
                             [&](const std::string& text) { return std::ranges::count(now, text) == 0; });
}

// For a list that allows only what it names, or everything while it is empty.
bool allows_more(const std::vector<std::string>& before, const std::vector<std::string>& now) {
  return !before.empty() && (now.empty() || has_lost_one(now, before));
}

int breadth_of(ScopeKind scope) { return scope == ScopeKind::prefix ? -1 : static_cast<int>(scope); }

// Whether a link that the earlier rules kept out or changed, and that was not stored, may now count.
bool lets_more_links_in(const RuleSettings& before, const RuleSettings& now, const LinkStats& links) {
  const auto any = [&](Verdict reason) { return links.verdicts[reason] > 0; };
  return (breadth_of(now.scope) > breadth_of(before.scope) && any(Verdict::out_of_scope)) ||
         (has_lost_one(before.exclude, now.exclude) && any(Verdict::excluded)) ||
         (allows_more(before.include, now.include) && any(Verdict::excluded)) ||
         (before.blocklist_digest != now.blocklist_digest && any(Verdict::blocklisted)) ||
         has_lost_one(before.strip_parameters, now.strip_parameters) ||
         (now.keep_session_ids && !before.keep_session_ids) ||
         (now.downloads.assets && !before.downloads.assets);
}

// Where the last run's settings were not kept, a rule that is gone may only have been left out by mistake.
// What the user has added is meant.
bool asks_for_more(const RuleSettings& before, const RuleSettings& now) {
  return now.downloads.assets || breadth_of(now.scope) > std::max(breadth_of(before.scope), 0) ||
         (now.max_depth && before.max_depth && now.max_depth > before.max_depth);
}

std::vector<Notice::Rule> changed_rules(const RuleSettings& before, const RuleSettings& now) {
  using Rule = Notice::Rule;
  std::vector<Rule> rules;
  for (const auto& [changed, rule] :
       {std::pair(before.scope != now.scope, Rule::scope),
        {before.include != now.include, Rule::include},
        {before.exclude != now.exclude, Rule::exclude},
        {before.blocklist_digest != now.blocklist_digest, Rule::blocklist},
        {before.strip_parameters != now.strip_parameters, Rule::strip_parameters},
        {before.keep_session_ids != now.keep_session_ids, Rule::session_ids},
        {before.max_depth.value_or(UINT32_MAX) > now.max_depth.value_or(UINT32_MAX), Rule::depth}}) {
    if (changed) rules.push_back(rule);
  }
  return rules;
}

// So a setting that was too narrow for one run costs the crawl none of its URLs.
void requeue_refused_urls(PartitionState& state, const RuleSettings& before, const RuleSettings& now) {
  const DownloadSettings& old = before.downloads;
  const DownloadSettings& downloads = now.downloads;
  std::vector<Fault> lifted;
  const auto lift = [&](Fault fault, bool is_lifted) {
    if (is_lifted && state.manifest.stats.faults[fault] > 0) lifted.push_back(fault);
  };
  lift(Fault::excluded, before.exclude != now.exclude || before.blocklist_digest != now.blocklist_digest);
  lift(Fault::private_address, downloads.allow_private && !old.allow_private);
  lift(Fault::unwanted_type, downloads.known && allows_more(old.types, downloads.types));
  lift(Fault::too_large, old.known && downloads.max_body > old.max_body);
  if (lifted.empty()) return;
  const std::uint64_t count = requeue_if(
      state, [&](const UrlRecord& url) { return std::ranges::count(lifted, url.fault) > 0; },
      Revisit::forgotten);
  if (count > 0) state.options.notify({.kind = Notice::refused_urls_requeued, .count = count});
}

// Only a browser can tell what those pages have.
void requeue_unrendered_pages(PartitionState& state, const RuleSettings& before, const RuleSettings& now) {
  const bool lacks_screenshots = now.screenshots && !before.screenshots;
  if (now.render <= before.render && !lacks_screenshots) return;
  const auto was_left_out = [&](const UrlRecord& url) {
    const bool is_page = url.type == "text/html" || url.type == "application/xhtml+xml";
    const RenderReason reason = url.rendering.reason;
    return url.status / 100 == 2 && !url.trap_state.asset && (is_page || reason != RenderReason::none) &&
           (lacks_screenshots || (!is_rendered(reason) && reason != RenderReason::no_scripts));
  };
  if (const std::uint64_t count = requeue_if(state, was_left_out, Revisit::forgotten); count > 0)
    state.options.notify({.kind = Notice::unrendered_pages_requeued, .count = count});
}

void offer_cut_links(PartitionState& state, const RuleSettings& before) {
  RaisedLimits raised(before, state.options.rules);
  if (!raised.any()) return;
  RaisedLimits cleared = raised;  // no longer keep any URL out
  LinkStats& stats = state.manifest.stats.links;
  LinkStats& withdrawn = state.manifest.withdrawn.links;
  if (raised[Trap::fruitless]) state.manifest.set_aside.clear();
  const std::uint64_t accepted_before = stats.verdicts[Verdict::accepted];

  state.store.scan(Table::refusals, [&](Key fingerprint, std::string_view bytes) {
    const auto refusal = decode<Refusal>(bytes);
    if (refusal.url.empty() || !raised[refusal]) return;
    // A page without its text is still being retried, and will give its links again.
    const UrlRecord page = state.buffer.read<UrlRecord>(Table::urls, refusal.via).value_or(UrlRecord());
    if (page.url.empty()) {
      // robots.txt has no record. A rescan offers its sitemaps again.
      if (refusal.reason == Verdict::too_deep && state.options.rules.max_depth) cleared.depth = false;
      return;
    }

    LinkList link;
    link.add(refusal.url, static_cast<LinkKind>(refusal.link_kind));
    Candidates again = state.judge_links(Referrer::of(page), link);
    if (refusal.reason == Verdict::trap ? again.stats.traps[refusal.trap] > 0
                                        : again.stats.verdicts[Verdict::too_deep] > 0) {
      cleared[refusal] = false;
      return;
    }
    commit_if_full(state);
    state.admit(again, [&] {
      --stats.verdicts[refusal.reason];
      ++withdrawn.verdicts[refusal.reason];
      if (refusal.reason == Verdict::trap) --stats.traps[refusal.trap];
      state.buffer.erase(Table::refusals, fingerprint);
      state.enqueue(again, page.url, state.options.skip_log);
    });
  });

  // What is left under such a limit are further links to the URLs that have just been offered.
  const auto make_repeats = [&](Verdict reason, std::uint64_t count) {
    stats.verdicts[reason] -= count;
    stats.verdicts[Verdict::seen] += count;
    withdrawn.verdicts[reason] += count;
    withdrawn.verdicts[Verdict::seen] -= count;
  };
  if (cleared.depth) make_repeats(Verdict::too_deep, stats.verdicts[Verdict::too_deep]);
  for (std::size_t i = 0; i < cleared.traps.size(); ++i) {
    if (cleared.traps[i]) make_repeats(Verdict::trap, std::exchange(stats.traps.values[i], 0));
  }
  if (const std::uint64_t count = stats.verdicts[Verdict::accepted] - accepted_before; count > 0)
    state.options.notify({.kind = Notice::cut_links_queued, .count = count});
}

}  // namespace

RuleSettings rules_in_force(const PartitionState& state) {
  RuleSettings rules = state.options.rules;
  const auto lists = state.rules.lists();
  rules.exclude = lists->exclude;
  if (lists->blocklist) rules.blocklist_digest = lists->blocklist->digest();
  return rules;
}

void note_changed_lists(PartitionState& state) {
  const RuleSettings now = rules_in_force(state);
  const RuleSettings before = state.buffer.read<RuleSettings>(Table::settings, {}).value_or(now);
  Manifest& manifest = state.manifest;
  if (lets_more_links_in(before, now, manifest.stats.links) && !state.options.slot && now.downloads.known) {
    manifest.rescan = Rescan::all;
    manifest.depths_may_shrink |= now.max_depth.has_value();
  } else {
    manifest.rules_have_changed = true;
  }
  state.buffer.write(Table::settings, {}, now);
}

// The new rules are stored last, so a run that follows a crash in between does the rest.
void adopt_rules(PartitionState& state) {
  const RuleSettings now = rules_in_force(state);
  if (const auto before = state.buffer.read<RuleSettings>(Table::settings, {})) {
    const bool wider = lets_more_links_in(*before, now, state.manifest.stats.links);
    Rescan rescan = Rescan::none;
    if (state.options.slot || !now.downloads.known) {
      // There is no archive to read, or the rules cannot change.
    } else if (!before->downloads.known) {
      if (asks_for_more(*before, now)) rescan = Rescan::archived;
    } else if (wider || RaisedLimits(*before, now).any()) {
      rescan = wider ? Rescan::all : Rescan::archived;
    }
    if (state.manifest.stats.statuses.total() > 0)
      state.manifest.rescan = std::max(state.manifest.rescan, rescan);
    state.manifest.depths_may_shrink |= wider && rescan != Rescan::none && now.max_depth;

    if (const auto rules = changed_rules(*before, now); !rules.empty() && rescan != Rescan::all) {
      state.manifest.rules_have_changed = true;
      if (wider && rescan == Rescan::none)
        state.options.notify({.kind = Notice::rules_widened, .rules = rules});
    }
    requeue_refused_urls(state, *before, now);
    requeue_unrendered_pages(state, *before, now);
    if (!state.options.slot) offer_cut_links(state, *before);
  }
  state.buffer.write<RuleSettings>(Table::settings, {}, now);
}

void adopt_revisit_bounds(PartitionState& state) {
  const RevisitBounds bounds = state.options.revisits;
  if (state.manifest.revisits.bounds == bounds) return;
  if (bounds.is_set()) {
    // The scan sees only what is committed.
    commit(state);
    state.store.scan(Table::urls, [&](Key fingerprint, std::string_view bytes) {
      auto record = decode<UrlRecord>(bytes);
      if (record.state == UrlState::queued) return;
      state.revisits.schedule(record);
      state.buffer.write(Table::urls, fingerprint, record);
      commit_if_full(state);
    });
  }
  state.manifest.revisits.bounds = bounds;
  state.manifest_changed = true;
}

void adopt_budgets(PartitionState& state) {
  if (state.manifest.budgets == state.options.budgets.sites) return;
  state.store.scan(Table::hosts, [&](Key key, std::string_view bytes) {
    if (decode<HostRecord>(bytes).state != HostState::over_budget) return;
    state.scheduler.reconsider(*state.hosts.find(key));
    commit_if_full(state);
  });
  state.manifest.budgets = state.options.budgets.sites;
  state.manifest_changed = true;
}

}  // namespace seine
