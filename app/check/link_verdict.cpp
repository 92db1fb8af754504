#include "app/check/link_verdict.hpp"

#include "server/stats/stats_model.hpp"

namespace seine {
namespace {

// Logins, bot walls, and servers or gateways that are busy for now. 999 and those from 520 are not standard.
bool says_nothing_of_the_page(int status) {
  constexpr std::array statuses = {401, 402, 403, 405, 406, 407, 408, 418, 425, 429, 451, 502, 503, 504};
  return std::ranges::count(statuses, status) > 0 || status >= 520;
}

bool is_lasting(Fault fault) {
  return fault == Fault::no_such_host || fault == Fault::connect || fault == Fault::certificate;
}

LinkVerdict verdict_on_status(std::uint16_t status) {
  if (status / 100 == 2) return {LinkResult::works, {.status = status}};
  const bool is_broken = status >= 400 && !says_nothing_of_the_page(status);
  return {is_broken ? LinkResult::broken : LinkResult::uncertain,
          {"HTTP status " + std::to_string(status), "http_status", status}};
}

}  // namespace

LinkVerdict verdict_on(const RedirectChain& chain, const Store& store, bool was_for_check) {
  if (chain.endless) return {LinkResult::broken, {"it redirects without end", "redirect_loop"}};
  if (!chain.end) {
    const auto refusal = decode<Refusal>(store.get(Table::refusals, chain.passed.back()).value_or(""));
    if (refusal.reason != Verdict::trap) return {LinkResult::unchecked};
    return {LinkResult::uncertain, {"it looks like a part of a crawler trap (--max-fruitless)", "trap"}};
  }
  const UrlRecord& end = *chain.end;
  if (end.state == UrlState::fetched || (end.state == UrlState::queued && end.status != 0))
    return verdict_on_status(end.status);
  if (end.state == UrlState::queued && was_for_check)
    return {LinkResult::uncertain, {"the check ended while its host was waiting or failing", "not_reached"}};
  if (end.state == UrlState::queued || end.fault == Fault::excluded || end.fault == Fault::removed)
    return {LinkResult::unchecked};
  const char* advice = end.fault == Fault::private_address ? " (--allow-private)" : "";
  return {is_lasting(end.fault) ? LinkResult::broken : LinkResult::uncertain,
          {std::string(words_for(end.fault)) + advice, std::string(error_of(end))}};
}

}  // namespace seine
