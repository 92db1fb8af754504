// What the frontier and its clients pass each other.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontier/model/records.hpp"

namespace seine {

// Who vouches for a seed's host having a private address.
enum class SeedSource : std::uint8_t {
  command_line,  // the user, for any host
  list,          // the list, but only for an address or localhost: a name could resolve to anything
  parsed_list,   // as a list, and its URLs are canonical already
  person,        // as a list. It was added to a running crawl, so a host that was given up is tried again
};

// A resource is what a page in a browser asks for.
enum class LeaseKind : std::uint8_t { page, sitemap, robots, resource };

// A lease is good only while its partition is owned. Safe from any thread.
class Ownership {
 public:
  virtual ~Ownership() = default;
  virtual bool holds() const { return true; }
  // False if it lasts as long as the runtime does, so that nobody need ask.
  virtual bool may_end() const { return false; }
};

// Permission to request one URL, now.
struct Lease {
  std::uint64_t id = 0;
  LeaseKind kind = LeaseKind::page;
  std::string url;
  std::uint32_t depth = 0;
  TrapState trap_state;
  UrlMetadata metadata;
  std::string via;  // the page that links it, or that links what has redirected to it
  // The address that this lease is counted against; empty if not known yet. A client that would
  // connect to another one completes the lease as deferred, with that address.
  std::string address;
  bool trusted = false;                                 // the host may have a private address
  std::string robots_rules;                             // as the origin's robots.txt lease returned them
  Validators validators;                                // set for a conditional request
  Time earlier_fetch;                                   // when those were given
  ArchivePlace earlier_place;                           // and where that answer lies
  bool is_revisit = false;                              // the URL has had a page before
  ArchivePlace unread_copy;                             // that page, if its digest is not known
  RenderReason earlier_rendering = RenderReason::none;  // of that page
  std::int8_t boost = 0;
  // If it may end, the client asks it before the request and during the transfer. Once it no longer holds,
  // the outcome is deferred, and `cut_off`.
  std::shared_ptr<Ownership> ownership;
};

struct Leases {
  std::vector<Lease> leases;
  // When more may be ready, unless an offer, a completion or a commit makes that sooner.
  Time ask_again = never;
  // Nothing is leased, and nothing is queued that the budgets allow.
  bool finished = false;
  bool any_out = false;  // some lease has not come back yet
};

// The answer to a page in a browser that asks for a URL: a lease, a refusal, or neither for now.
struct ResourceTurn {
  // It may be one for robots.txt, which has to come back before the URL is asked for again.
  std::optional<Lease> lease;
  Fault refusal = Fault::none;
  Time ask_again = never;  // unless a release or a completion makes that sooner
};

// What came of a lease.
struct Outcome {
  std::uint16_t status = 0;  // 0: no HTTP response
  Fault fault = Fault::none;
  std::string detail;          // the fault, in words
  bool may_be_remote = false;  // it points at our own network, and yet a host alone can cause it

  // About the host.
  std::string address;
  Duration response_time{};  // until the first byte
  std::optional<Duration> retry_after;
  bool cut_off = false;  // it is deferred, and yet its request may have gone out
  Time given_up_until;   // if no request was made for that reason

  // About a page.
  Duration elapsed{};
  std::string type;
  std::uint64_t bytes = 0;
  Validators validators;
  ArchivePlace archive;
  bool set_cookie = false;
  std::string location;  // where it redirects to, in canonical form
  bool logged = false;   // an earlier run has written its line, and its skips
  std::string refresh;   // where a meta refresh or a Refresh header leads, in canonical form
  bool has_header_links = false;
  std::uint64_t digest = 0;          // of what it says; 0 if it is not whole, or nobody has asked
  std::uint64_t earlier_digest = 0;  // of the lease's `unread_copy`
  Rendering rendering;

  // About robots.txt.
  std::string robots_rules;             // kept for the client, and not read
  std::optional<Duration> crawl_delay;  // where robots.txt is not leased, a page's outcome may have it

  // What an outside client can tell, on its way to another node.
  void fields(auto& io) {
    io(status, fault, detail, address, response_time, retry_after, elapsed, type, bytes, crawl_delay);
  }
};

// A fetch that an earlier run has made, as its log and its archive tell of it.
struct PastFetch {
  std::string url;
  Time time;
  ArchivePlace archive;
  bool unchanged = false;  // the answer was 304
  // The rest is known only of a fetch that is in the log.
  bool logged = false;
  std::uint32_t depth = 0;
  std::string via;
};

// One attempt at a page or sitemap, for the crawl log.
struct Report {
  std::string url;
  std::string via;
  std::uint32_t depth = 0;
  std::uint32_t attempt = 1;
  bool will_retry = false;
  Time time;
  Outcome outcome;
};

}  // namespace seine
