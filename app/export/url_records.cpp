#include "app/export/url_records.hpp"

#include <algorithm>

#include "frontier/admission/session_ids.hpp"

namespace seine {

UrlRecords::UrlRecords(const StoredCrawl& crawl)
    : store_(*crawl.store),
      fingerprint_(crawl.manifest.seed),
      rules_(options_of_last_run(store_, crawl.manifest).rules),
      stripper_(link_stripper(rules_)) {}

std::optional<UrlRecord> UrlRecords::find(Key fingerprint) const {
  const auto bytes = store_.get(Table::urls, fingerprint);
  return bytes ? std::optional(decode<UrlRecord>(*bytes)) : std::nullopt;
}

void UrlRecords::for_each(const std::function<void(Key, const UrlRecord&)>& visit) const {
  store_.scan(Table::urls, [&](Key key, std::string_view bytes) { visit(key, decode<UrlRecord>(bytes)); });
}

void UrlRecords::for_each_queued(
    const std::function<void(const std::string&, const QueueEntry&)>& visit) const {
  store_.scan(Table::hosts, [&](Key, std::string_view bytes) {
    const Host host{{}, decode<HostRecord>(bytes)};
    UrlQueues::for_each(store_, host.record,
                        [&](const QueueEntry& entry) { visit(host.record.url_of(entry), entry); });
  });
}

std::string UrlRecords::location_of(const UrlRecord& url) const {
  if (url.status / 100 == 2) return url.leads_to;
  if (!is_redirect(url)) return {};
  return url.leads_to.empty() ? get(url.location).url : url.leads_to;
}

RedirectChain UrlRecords::follow(const std::string& url, Refresh refresh) const {
  // The highest --max-redirects.
  constexpr std::size_t max_redirects = 1000;
  RedirectChain chain{.passed = {key_of(url)}, .end_url = url};
  while ((chain.end = find(chain.passed.back()))) {
    const UrlRecord& hop = *chain.end;
    if (!hop.url.empty()) chain.end_url = hop.url;
    const bool refreshes = refresh == Refresh::followed && hop.status / 100 == 2 && !hop.leads_to.empty();
    if (!is_redirect(hop) && !refreshes) return chain;
    const Key next = hop.leads_to.empty() ? hop.location : key_of(hop.leads_to);
    if (std::ranges::count(chain.passed, next) > 0 || chain.passed.size() > max_redirects) {
      chain.endless = !refreshes;
      return chain;
    }
    chain.passed.push_back(next);
    chain.end_url = hop.leads_to;
  }
  const auto refusal = decode<Refusal>(store_.get(Table::refusals, chain.passed.back()).value_or(""));
  chain.endless = refusal.reason == Verdict::trap && refusal.trap == Trap::redirects;
  return chain;
}

std::string UrlRecords::as_stored(const std::string& url) const {
  const std::string stripped =
      url.empty() ? url : stripper_.stripped(url.substr(0, keeps_routes() ? url.size() : url.find('#')));
  // It may be a seed, or have been accepted before its parameter was named.
  return stripped != url && store_.get(Table::urls, fingerprint_(url)) ? url : stripped;
}

}  // namespace seine
