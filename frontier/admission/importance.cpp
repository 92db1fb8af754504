#include "frontier/admission/importance.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

namespace seine {
namespace {

// Each level is a lane of its own in every queue, so the poorest URLs share one.
constexpr int lowest_level = -40;
constexpr int highest_level = 20;

int level_of(float cash) { return std::clamp(std::ilogb(cash), lowest_level, highest_level); }

}  // namespace

Importance::Importance(const OrderOptions& options, std::size_t ranked_urls)
    : options_(options), accounts_(options.by_importance ? ranked_urls : 0) {
  for (const PatternWeight& weighted : options.weights) patterns_.emplace_back(std::vector{weighted.pattern});
}

int Importance::weight_of(UrlView url) const {
  int sum = 0;
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    if (patterns_[i].found_in(url.text()) != nullptr) sum += options_.weights[i].weight;
  }
  return std::clamp(sum, -PatternWeight::highest, PatternWeight::highest);
}

void Importance::share_cash(UrlView page, Key fingerprint, std::int8_t boost, Candidates& links) {
  if (accounts_.empty()) return;
  Account& account = account_of(fingerprint);
  float cash = std::ldexp(1.0F, std::clamp(boost - weight_of(page), lowest_level, highest_level));
  if (account.tag == tag_of(fingerprint)) cash = std::max(cash, account.cash);
  if (account.tag == tag_of(fingerprint) || account.cash <= 0) account = {tag_of(fingerprint), -1};

  // A page that links a URL ten times gives it one share.
  boost::unordered_flat_map<Key, Candidates::Item*> targets;
  for (Candidates::Item& link : links.items) {
    const bool has_passed = link.verdict == Verdict::accepted || link.verdict == Verdict::seen;
    if (has_passed && link.fingerprint != fingerprint) targets.emplace(link.fingerprint, &link);
  }
  for (const auto& [key, link] : targets) link->cash = cash / static_cast<float>(targets.size());
}

bool Importance::receive(UrlView url, Candidates::Item& item) {
  const bool is_new = item.verdict == Verdict::accepted;
  if (accounts_.empty()) {
    if (is_new) item.boost = static_cast<std::int8_t>(weight_of(url));
    return false;
  }
  // A trap's variants keep their own order, which is depth first.
  if (item.trap_state.depth_first && is_new) return false;
  Account& account = account_of(item.fingerprint);
  const bool is_ranked = account.tag == tag_of(item.fingerprint);
  if (is_ranked && account.cash < 0) return false;
  const float before = is_ranked ? account.cash : 0;
  const float cash = before + item.cash;
  if (is_ranked || cash > account.cash) account = {tag_of(item.fingerprint), cash};
  const bool has_risen = is_ranked && level_of(cash) > level_of(before);
  if (is_new || has_risen) item.boost = static_cast<std::int8_t>(level_of(cash) + weight_of(url));
  return has_risen && !is_new;
}

}  // namespace seine
