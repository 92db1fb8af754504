#include "frontier/scheduler/robots_cache.hpp"

#include <algorithm>
#include <utility>

#include "frontier/model/fingerprint.hpp"
#include "frontier/scheduler/politeness.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr Duration lifetime = 24h;
constexpr Duration lifetime_of_stale_rules = 1h;  // while the file answers with an error
constexpr std::uint32_t most_redirects = 5;

const RobotsRedirect* redirect_of(const Host& host, bool secure) {
  const RobotsRedirect& redirect = host.record.robots_redirect;
  return !redirect.url.empty() && redirect.secure == secure ? &redirect : nullptr;
}

}  // namespace

RobotsCache::RobotsCache(WriteBuffer& buffer, std::string_view agent)
    : buffer_(buffer),
      agent_(agent.empty() ? 0 : static_cast<std::uint32_t>(Fingerprinter(0)(agent).low) | 1) {}

// They count as never read, so they do not stand in while the file answers with an error either.
void RobotsCache::expire_rules_of_other_agents(Host& host) const {
  for (OriginRecord* origin : {&host.record.http, &host.record.https}) {
    if (std::exchange(origin->agent, agent_) != agent_) origin->robots_expire = Time();
  }
}

bool RobotsCache::is_due(Host& host, bool secure, Time now) const {
  expire_rules_of_other_agents(host);
  const OriginRecord& origin = host.record.origin(secure);
  return origin.robots_expire <= now || origin.failures >= Politeness::failures_before_parking;
}

std::string RobotsCache::url(const Host& host, bool secure) {
  const RobotsRedirect* redirect = redirect_of(host, secure);
  return redirect != nullptr ? redirect->url : host.origin(secure) + "/robots.txt";
}

bool RobotsCache::is_elsewhere(const Host& host, bool secure) {
  const RobotsRedirect* redirect = redirect_of(host, secure);
  return redirect != nullptr && UrlView(redirect->url).authority() != host.record.name;
}

std::string RobotsCache::rules(Host& host, bool secure) const {
  if (!host.record.origin(secure).has_rules) return {};
  return buffer_.get_cached(Table::robots, rules_key(host.record, secure)).value();
}

void RobotsCache::expect(const HostRecord& host, WriteBuffer::ReadAhead& ahead) const {
  if (host.http.has_rules) buffer_.expect(Table::robots, rules_key(host, false), ahead);
  if (host.https.has_rules) buffer_.expect(Table::robots, rules_key(host, true), ahead);
}

bool RobotsCache::note(Host& host, bool secure, const Outcome& outcome, Time now) {
  if (outcome.fault == Fault::deferred) return true;
  expire_rules_of_other_agents(host);
  OriginRecord& origin = host.record.origin(secure);
  const RobotsRedirect* earlier = redirect_of(host, secure);
  const std::uint32_t hops = earlier != nullptr ? earlier->hops : 0;
  host.record.robots_redirect = {};

  if (outcome.fault != Fault::none) {
    if (outcome.fault != Fault::robots_unavailable || origin.robots_expire == Time()) return false;
    origin.robots_expire = std::max(origin.robots_expire, now + lifetime_of_stale_rules);
    return true;
  }
  if (!outcome.location.empty() && hops < most_redirects) {
    host.record.robots_redirect = {outcome.location, secure, hops + 1};
    origin.robots_expire = std::min(origin.robots_expire, now);
    return true;
  }

  // The two origins share one delay, and neither's silence undoes what the other asks.
  const bool alone = host.record.origin(!secure).robots_expire <= now;
  host.record.crawl_delay =
      std::max(outcome.crawl_delay.value_or(Duration()), alone ? Duration() : host.record.crawl_delay);
  origin.robots_expire = now + lifetime;
  if (!outcome.robots_rules.empty()) {
    buffer_.put(Table::robots, rules_key(host.record, secure), outcome.robots_rules);
  } else if (origin.has_rules) {
    buffer_.erase(Table::robots, rules_key(host.record, secure));
  }
  origin.has_rules = !outcome.robots_rules.empty();
  return true;
}

}  // namespace seine
