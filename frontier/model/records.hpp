// What is stored about URLs and hosts. The order of `fields` is the format: add at the end only.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "frontier/stats/fault.hpp"
#include "frontier/stats/stats.hpp"
#include "frontier/url/url_view.hpp"
#include "storage/key.hpp"

namespace seine {

// How much of a page's URL its links may tell their targets: the W3C's Referrer Policy, section 3.
enum class ReferrerPolicy : std::uint8_t {
  unset,
  no_referrer,
  no_referrer_when_downgrade,
  same_origin,
  origin,
  strict_origin,
  origin_when_cross_origin,
  strict_origin_when_cross_origin,
  unsafe_url,
};

// The budgets that do not count a redirect, since they count its target. `host` stands for both.
enum class Refund : std::uint8_t { none, domain, host };

// What a URL keeps of the way that led to it. A redirect passes it on.
struct TrapState {
  // frontier/admission/trap_detector.hpp explains these three. A family has its top bit set, so the counts
  // that format 3 has in the first three places match none.
  std::array<std::uint32_t, 4> families{};  // of the last links, the newest first
  std::uint32_t fruitless = 0;              // pages in a row
  std::uint32_t variants = 0;               // links in a row among them that were variants
  std::uint32_t hops = 0;                   // redirects in a row, or links from one sitemap to another
  bool cookie = false;                      // one of those redirects set a cookie
  bool asset = false;
  bool depth_first = false;  // it is a variant, and its host has had many
  bool comes_next = false;   // a URL of its domain has just moved to it
  ReferrerPolicy referrer_policy = ReferrerPolicy::unset;
  bool found_later = false;  // the way began at a page's second or later visit

  static constexpr bool defaults_to_zeros = true;
  bool operator==(const TrapState&) const = default;
  void fields(auto& io) {
    io(families[0], families[1], families[2], hops, cookie, asset, comes_next, referrer_policy, fruitless,
       families[3], variants, depth_first, found_later);
  }
};

// Why a URL that was settled is in a queue again.
enum class Revisit : std::uint8_t {
  no,
  forgotten,
  if_changed,
  with_cookie,
  scheduled,  // by a continuous crawl. The URL stays settled until its turn comes
};

// What a client gave with a URL, and gets back with each lease of it.
struct UrlMetadata {
  std::int8_t priority = 0;  // among its queue's URLs, the highest first
  std::string text;
  std::string queue;  // the key of its queue, where the client chooses that
  Time due;           // it is not leased before then

  static constexpr bool defaults_to_zeros = true;
  bool operator==(const UrlMetadata&) const = default;
  void fields(auto& io) { io(priority, text, queue, due); }
};

// A URL in its queue.
struct QueueEntry {
  bool secure = false;
  std::string target;  // path, query and route; in a client's queue, the URL's fingerprint
  std::uint32_t depth = 0;
  std::string via;  // the page that linked it; empty for a seed
  TrapState trap_state;
  bool sitemap = false;
  Revisit revisit = Revisit::no;
  std::uint32_t attempts = 0;     // that failed
  std::uint16_t last_status = 0;  // of the last of those
  Time not_before;
  UrlMetadata metadata;
  std::uint32_t expiries = 0;    // attempts whose lease ran out, which cost no retry
  std::uint32_t generation = 0;  // tells it from the URL's cancelled entries
  std::int8_t boost = 0;         // added to its priority, for its importance and its weight

  std::uint64_t lease = 0;  // not stored: no lease outlasts the process

  bool is(UrlView url) const {
    return secure == url.secure() && target == url.with_route_in_target().target();
  }
  std::uint32_t failures() const { return attempts - expiries; }
  void fields(auto& io) {
    io(secure, target, depth, via, trap_state, sitemap, revisit, attempts, last_status, not_before, metadata,
       expiries, generation, boost);
  }
};

// Where a response lies in the archive.
struct ArchivePlace {
  bool stored = false;
  std::uint32_t file = 0;
  std::uint64_t offset = 0;
  std::uint32_t node = 0;  // in a cluster, whose archive it is

  void fields(auto& io) { io(stored, file, offset, node); }
};

// What a conditional request needs.
struct Validators {
  std::string etag;
  std::string last_modified;

  void fields(auto& io) { io(etag, last_modified); }
};

// A URL that is leased, or waits for a retry, is still `queued` here.
enum class UrlState : std::uint8_t { queued, fetched, failed, dropped };
constexpr std::array<std::string_view, 4> url_state_names = {"queued", "fetched", "failed", "dropped"};
constexpr std::string_view name_of(UrlState state) {
  return url_state_names[static_cast<std::size_t>(state)];
}
// One for each URL that was asked for; nothing for one that was never accepted.
using UrlStates = std::vector<std::optional<UrlState>>;

// The last good answer of a URL whose later visit brought a worse one, or none.
struct GoodCopy {
  std::uint16_t status = 0;  // 0: there is none
  Time time;
  std::string type;
  std::uint64_t bytes = 0;
  ArchivePlace archive;
  bool whole = false;

  void fields(auto& io) { io(status, time, type, bytes, archive, whole); }
};

// How a page has changed from visit to visit. A crawl that visits each URL once keeps none of it.
struct PageHistory {
  std::uint64_t digest = 0;  // of what it says; 0 if that is not known
  Time appeared;             // its first good answer, once a later visit has been made
  Time changed;              // when it was last found changed, gone or back
  // The rest is for a continuous crawl.
  Duration interval{};
  Time due;                   // of its next visit; zero if none is scheduled
  Duration watched{};         // the time in which it had `changes`
  std::uint32_t changes = 0;  // in hundredths, since older ones count less
  Time announced;             // the last change that a sitemap told of
  bool gone = false;          // an error since then has not brought it back

  static constexpr bool defaults_to_zeros = true;
  bool operator==(const PageHistory&) const = default;
  void fields(auto& io) { io(digest, appeared, changed, interval, due, watched, changes, announced, gone); }
};

// Every accepted URL has one, under its fingerprint. Until the URL is first settled it has only what
// is needed to find and to replace its entry: its text is in the queue, and is not worth storing twice.
struct UrlRecord {
  UrlState state = UrlState::queued;
  std::uint32_t depth = 0;
  Key via;
  std::string url;
  std::uint16_t status = 0;
  Time time;
  std::string type;
  std::uint64_t bytes = 0;
  Validators validators;
  ArchivePlace archive;
  Fault fault = Fault::none;
  bool sitemap = false;
  bool revisited_with_cookie = false;
  UrlMetadata metadata;
  Key location;  // where it redirects to
  TrapState trap_state;
  GoodCopy last_good;
  std::string leads_to;       // the target of its redirect or its refresh, which need not have a record
  bool seed_problem = false;  // it is counted in the manifest's `seed_problem_count`
  std::string detail;         // the fault of such a URL, in words
  Time given_up_until;        // if it was settled with no request, since its host was given up
  bool has_header_links = false;
  Refund refund = Refund::none;
  std::uint32_t generation = 0;  // these two as in its entry
  std::int8_t boost = 0;
  Time created;  // only in a client's queue
  PageHistory history;
  Rendering rendering;

  void fields(auto& io) {
    io(state, depth, via, url, status, time, type, bytes, validators, archive, fault, sitemap,
       revisited_with_cookie, metadata, location, trap_state, last_good, leads_to, seed_problem, detail,
       given_up_until, has_header_links, refund, generation, boost, created, history, rendering);
  }
};

// The rule that keeps a URL out. It is stored, under the URL's fingerprint, where the URL and the run's
// RuleSettings do not tell it: for links that are too deep, traps, blocklisted or on a nofollow page.
struct Refusal {
  Verdict reason = Verdict::invalid;
  Key via;                    // a page that links it
  Trap trap = Trap::repeats;  // if that is the reason
  std::string rule;           // the scope, the depth, the exclusion's pattern or the blocklist's entry
  // If it is too deep or a trap: what a run with a higher limit needs to offer it again.
  std::string url;
  std::uint8_t link_kind = 0;
  std::vector<std::string> unmatched_includes;  // not stored

  void fields(auto& io) { io(reason, via, trap, rule, url, link_kind); }
};

// One first-in, first-out part of a queue: a run of numbered chunks of entries.
struct Lane {
  std::uint32_t rank = 0;
  std::uint32_t first_chunk = 0;
  std::uint32_t end_chunk = 0;
  std::uint32_t offset = 0;  // of the next entry, in the first chunk
  Time not_before;           // no entry is due earlier
  std::int8_t priority = 0;  // of URLs that were never tried

  void fields(auto& io) { io(rank, first_chunk, end_chunk, offset, not_before, priority); }
};

// A host's http or https side. Either may be broken while the other works.
struct OriginRecord {
  Time robots_expire;  // zero: never read
  bool has_rules = false;
  bool answered = false;       // ever
  std::uint32_t failures = 0;  // in a row
  std::uint32_t agent = 0;     // a hash of the product token that robots.txt was read for; 0 for seine

  void fields(auto& io) { io(robots_expire, has_rules, answered, failures, agent); }
};

enum class HostState : std::uint8_t {
  idle,         // has nothing queued
  waiting,      // is in the backlog
  active,       // is in memory and on the schedule
  over_budget,  // has URLs queued, and has used up its budget
  sleeping,     // has to wait, and has left its place among the active hosts to another
};

// robots.txt has moved, and the next lease for it follows.
struct RobotsRedirect {
  std::string url;      // empty: it has not moved
  bool secure = false;  // whose rules these will be
  std::uint32_t hops = 0;
  Time not_before;  // while it waits for the host of `url`

  void fields(auto& io) { io(url, secure, hops, not_before); }
};

// The sitemaps that one robots.txt names, as it wrote them.
struct SitemapList {
  std::string robots_url;
  std::vector<std::string> links;

  void fields(auto& io) { io(robots_url, links); }
};

// What went wrong at a host, beside the URLs that got no answer.
struct HostErrors {
  std::uint64_t client = 0;    // URLs that ended with a 4xx
  std::uint64_t server = 0;    // with a 5xx, or above
  std::uint64_t other = 0;     // with a body that could not be read, or a robots.txt that kept failing
  std::uint64_t timeouts = 0;  // requests, also those that were tried again

  void fields(auto& io) { io(client, server, other, timeouts); }
};

// What the owner of a queue may set.
struct QueueSettings {
  std::optional<Duration> delay;  // between its requests, in place of the crawl's
  Time blocked_until;             // also by Retry-After, and while it is parked
  bool paused = false;
  std::uint64_t limit = 0;  // of a client's queue: the URLs that may be completed, or 0 for any number
};

// URLs that share one delay. By default they are those of one host.
struct QueueRecord : QueueSettings {
  std::string name;      // its key
  std::uint64_t id = 0;  // keys its chunks and its robots.txt rules
  HostState state = HostState::idle;
  std::vector<Lane> lanes;       // in the order that they are served
  std::vector<QueueEntry> held;  // taken from a lane and not settled yet
  std::uint64_t queued = 0;      // entries in lanes
  std::uint64_t cancelled = 0;   // those of them whose URL has moved or was deleted
  std::uint64_t revisits = 0;    // those that are scheduled revisits, whose URLs count as settled
  bool revisited_last = false;   // so a new URL has the next turn
  Time retry_after;              // how much of the block the server has asked for
  // Only in a client's queue.
  std::uint64_t leased = 0;
  std::uint32_t generation = 0;  // of its newest entry

  std::string url_of(const QueueEntry& entry) const {
    std::string url = entry.secure ? "https://" : "http://";
    return std::move((url += name) += entry.target);
  }
  std::uint64_t unfinished() const { return queued - cancelled + leased; }
};

// A queue, and what is known of the server behind it.
struct HostRecord : QueueRecord {
  bool trusted = false;     // the user named it, so its address may be private
  std::uint64_t taken = 0;  // pages charged to its budget
  std::string address;
  Time last_contact;
  Duration crawl_delay{};
  Duration response_time{};    // smoothed
  Duration slowdown{};         // rises on 429 and 503
  std::uint32_t refusals = 0;  // those two, in a row
  OriginRecord http;
  OriginRecord https;
  std::uint64_t fetched = 0;
  std::uint64_t failed = 0;
  RobotsRedirect robots_redirect;
  Time wake_at;  // while it is sleeping
  HostErrors errors;

  OriginRecord& origin(bool secure) { return secure ? https : http; }

  void fields(auto& io) {
    io(name, id, state, lanes, held, queued, trusted, taken, address, last_contact, blocked_until,
       crawl_delay, response_time, slowdown, refusals, http, https, fetched, failed, robots_redirect, wake_at,
       errors, cancelled, delay, paused, limit, revisited_last, leased, generation, revisits, retry_after);
  }
};

struct DomainRecord {
  std::uint64_t linked_hosts = 0;  // those that are no seed's
  std::uint64_t taken = 0;

  void fields(auto& io) { io(linked_hosts, taken); }
};

}  // namespace seine
