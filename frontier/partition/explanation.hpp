// What became of one URL, and why.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontier/admission/rules.hpp"
#include "frontier/model/manifest.hpp"
#include "frontier/scheduler/host_report.hpp"
#include "storage/store.hpp"

namespace seine {

struct Explanation {
  enum class Finding : std::uint8_t {
    accepted,        // so any further link to it is a true repeat
    kept_out,        // by a rule
    false_positive,  // never accepted, though a page links to it or the filter takes it for seen
    never_linked,
  };

  // Where a queued URL is.
  enum class Place : std::uint8_t {
    in_queue,
    taken,  // it is next or is being fetched: a commit does not tell which
    in_flight,
  };

  Finding finding = Finding::never_linked;
  std::string url;           // canonical; empty if the text has no such form
  UrlRecord record;          // if accepted
  std::string robots_rules;  // of its origin, unless it was fetched or a rule keeps it out
  Refusal refusal;           // if kept out
  bool was_met = false;      // if kept out or a false positive: a link to it is on record
  Place place = Place::in_queue;
  std::optional<HostWait> wait;  // of its host, if it is queued and that is known
  // The pages that led to it, a seed first. Of a long way only the end.
  std::vector<std::string> path;
  bool path_is_whole = true;
  // If never linked: the filter may well have lost some URLs, and nothing shows that this is none of them.
  bool may_be_lost = false;
  bool rules_have_changed = false;
  bool in_client_queues = false;  // so `url` is the text that was asked for
};

// What an explanation draws on, in a running crawl or a stored one.
struct Evidence {
  const Rules& rules;
  Fingerprinter fingerprint;
  std::function<std::optional<std::string>(Table, Key)> read;
  // Whether a link to it would be skipped on the filter's word alone. Asked only of unknown URLs.
  std::function<bool(Key fingerprint)> taken_for_seen;
  const Store* outlinks;  // null in a cluster, which has none
  LinkStats links;
  bool rules_have_changed = false;
};

Explanation explain(std::string_view absolute_url, const Evidence&);
// In a crawl whose clients choose the queues. It reads the store alone.
Explanation explain_client_url(std::string_view url, const Store&, Fingerprinter);
// As of the store's last commit, by the rules of its last run. It writes nothing.
Explanation explain(std::string_view absolute_url, const Store&, const Manifest&);
// The same in a cluster. `home` is the URL's partition, and the manifest is its. `rules` may be null.
Explanation explain(std::string_view absolute_url, const Store& whole, const Store& home, const Manifest&,
                    const Rules* rules);

}  // namespace seine
