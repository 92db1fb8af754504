#include "frontier/partition/requeue.hpp"

#include "frontier/partition/commit.hpp"

namespace seine {

std::uint64_t requeue_if(PartitionState& state, const std::function<bool(const UrlRecord&)>& chosen,
                         Revisit why) {
  std::uint64_t count = 0;
  state.store.scan(Table::urls, [&](Key fingerprint, std::string_view bytes) {
    const auto record = decode<UrlRecord>(bytes);
    if (record.state == UrlState::queued || !chosen(record)) return;
    if (state.rules.judge_lists(UrlView(record.url)) != Verdict::accepted) return;
    commit_if_full(state);
    count += state.locked([&] { return state.requeue(fingerprint, why); }) ? 1 : 0;
  });
  return count;
}

void offer_stray_redirects(PartitionState& state) {
  for (const SeedProblem& problem : state.locked([&] { return state.manifest.seed_problems; })) {
    if (!problem.is_stray_redirect()) continue;
    LinkList links;
    links.add(problem.detail, LinkKind::redirect);
    Candidates candidates = state.judge_links({.url = UrlView(problem.url), .has_moved = true}, links);
    if (candidates.items.front().verdict == Verdict::out_of_scope) continue;
    state.admit(candidates, [&] {
      state.enqueue(candidates, problem.url, state.options.skip_log);
      state.lifecycle.drop_stray_redirect(problem.url);
    });
  }
}

}  // namespace seine
