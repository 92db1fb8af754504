#include "frontier/admission/outlinks.hpp"

#include <algorithm>

#include "frontier/model/fault_policy.hpp"

namespace seine {
namespace {

std::string_view bytes_of(const std::vector<std::uint64_t>& targets) {
  return {reinterpret_cast<const char*>(targets.data()), targets.size() * sizeof targets[0]};
}

}  // namespace

bool replaces_outlinks(const Outcome& outcome) {
  if (outcome.status / 100 == 2) return policy_for(outcome.fault).retry == Retry::nothing;
  return !outcome.location.empty() || outcome.status == 404 || outcome.status == 410;
}

void clear_outlinks(WriteBuffer& buffer, Key document) { buffer.put(Table::outlinks, document, {}); }

void add_outlinks(WriteBuffer& buffer, Key document, const Candidates& links) {
  std::vector<std::uint64_t> targets;
  targets.reserve(links.items.size());
  for (const Candidates::Item& item : links.items) {
    if (item.verdict == Verdict::accepted || item.verdict == Verdict::seen)
      targets.push_back(item.fingerprint.low);
  }
  if (targets.empty() || buffer.extend(Table::outlinks, document, bytes_of(targets), SIZE_MAX)) return;

  const std::optional<std::string> earlier = buffer.get(Table::outlinks, document);
  if (!earlier) return;
  // Without the repeats, or a page that is cut at every visit would have a longer list each time.
  for_each_outlink(*earlier, [&](std::uint64_t target) { targets.push_back(target); });
  std::sort(targets.begin(), targets.end());
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  buffer.put(Table::outlinks, document, std::string(bytes_of(targets)));
}

}  // namespace seine
