#include "frontier/library/lease_service.hpp"

#include <arpa/inet.h>

#include "base/ascii.hpp"
#include "base/parse_number.hpp"
#include "base/random.hpp"
#include "frontier/model/fault_policy.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t leases_per_lock = 256;
constexpr std::size_t longest_detail = 200;
// A lease that is out may come back with links at any moment, and a client may offer more.
constexpr Frontier::Duration longest_wait_beside_leases = 100ms;
constexpr Frontier::Duration wait_when_finished = 1s;

// In the order of Frontier::Error.
constexpr std::array error_faults = {Fault::connection_lost, Fault::timeout, Fault::no_such_host,
                                     Fault::connect,         Fault::tls,     Fault::certificate,
                                     Fault::private_address, Fault::robots,  Fault::deferred};

// One spelling for each, since hosts that share it are counted by its text. Empty if it is no address.
std::string canonical_address(const std::string& text) {
  const int family = text.find(':') == std::string::npos ? AF_INET : AF_INET6;
  in6_addr bytes{};
  std::array<char, INET6_ADDRSTRLEN> spelled{};
  if (inet_pton(family, text.c_str(), &bytes) != 1) return {};
  return inet_ntop(family, &bytes, spelled.data(), spelled.size());
}

// For the logs, which are JSON and may be shown on a terminal.
std::string short_ascii(std::string_view text) {
  std::string kept(text.substr(0, longest_detail));
  std::ranges::replace_if(
      kept, [](char c) { return c < ' ' || c > '~'; }, '?');
  return kept;
}

Duration within_a_day(Frontier::Duration time) { return std::clamp<Frontier::Duration>(time, 0s, 24h); }

UrlMetadata metadata_of(const Frontier::Url& url) {
  return {static_cast<std::int8_t>(url.priority), url.metadata};
}

Outcome outcome_of(const Frontier::Result& result) {
  Outcome outcome{.status = static_cast<std::uint16_t>(result.status)};
  if (result.status == 0) {
    outcome.fault = error_faults[static_cast<std::size_t>(result.error)];
    outcome.detail = short_ascii(result.detail);
  } else {
    outcome.fault = fault_of_status(result.status);
  }
  outcome.address = canonical_address(result.address);
  outcome.elapsed = outcome.response_time = within_a_day(result.response_time);
  if (result.retry_after) outcome.retry_after = within_a_day(*result.retry_after);
  if (result.crawl_delay) outcome.crawl_delay = within_a_day(*result.crawl_delay);
  std::string_view type = result.type;
  outcome.type = short_ascii(ascii::lower(ascii::trim(ascii::take_until(type, ';'))));
  outcome.bytes = result.bytes;
  return outcome;
}

void add_links(const Frontier::Result& result, LinkList& links) {
  for (const Frontier::Url& link : result.links) {
    if (flaw_of(link) != nullptr) {
      links.add("invalid:", LinkKind::page);
    } else if (link.priority == 0 && link.metadata.empty()) {
      links.add(link.url, LinkKind::page);
    } else {
      links.add(link.url, LinkKind::page, metadata_of(link));
    }
  }
}

}  // namespace

LeaseService::LeaseService(Runtime& frontier)
    : frontier_(frontier), run_(std::to_string(random_word()) + '-') {}

Frontier::Leases LeaseService::lease(std::size_t most, Frontier::Duration lifetime, std::size_t most_bytes) {
  Frontier::Leases out;
  Leases last;
  std::size_t bytes = 0;
  do {
    // No lease is given until then, which a client would take for an empty queue.
    if (frontier_.is_full()) frontier_.sync();
    last = frontier_.lease(std::min(most - out.leases.size(), leases_per_lock), lifetime);
    for (Lease& lease : last.leases) {
      bytes += lease.url.size() + lease.metadata.text.size();
      out.leases.push_back({run_ + std::to_string(lease.id), std::move(lease.url), lease.depth,
                            lease.metadata.priority, std::move(lease.metadata.text)});
    }
  } while (last.leases.size() == leases_per_lock && out.leases.size() < most && bytes < most_bytes);
  if (!out.leases.empty()) return out;

  out.finished = last.finished;
  if (last.finished) {
    out.wait = wait_when_finished;
  } else if (last.ask_again == never) {
    out.wait = longest_wait_beside_leases;
  } else {
    const Time now = frontier_.now();
    out.wait = std::chrono::ceil<Frontier::Duration>(std::max(last.ask_again, now) - now);
    if (last.any_out) out.wait = std::min(out.wait, longest_wait_beside_leases);
  }
  return out;
}

std::vector<Frontier::Receipt> LeaseService::complete(std::span<const Frontier::Result> results) {
  std::vector<Frontier::Receipt> receipts;
  LinkList links;
  for (const Frontier::Result& result : results) {
    if (frontier_.is_full()) frontier_.sync();
    receipts.push_back(complete_one(result, links));
  }
  frontier_.sync();
  return receipts;
}

Frontier::Receipt LeaseService::complete_one(const Frontier::Result& result, LinkList& scratch) {
  if (flaw_of(result) != nullptr) return Frontier::Receipt::invalid;
  const auto id = result.token.starts_with(run_)
                      ? parse_number<std::uint64_t>(result.token.substr(run_.size()))
                      : std::nullopt;
  const std::optional<Lease> lease = id ? frontier_.find_lease(*id) : std::nullopt;
  if (!lease) return Frontier::Receipt::stale;

  Outcome outcome = outcome_of(result);
  scratch.clear();
  if (!result.location.empty()) {
    const UrlView url(lease->url);
    outcome.location = canonical_url(result.location, &url).value_or("");
    scratch.add(result.location, LinkKind::redirect, lease->metadata);
  }
  add_links(result, scratch);
  if (scratch.cut_to_resolved_limit(lease->url) && outcome.fault == Fault::none)
    outcome.fault = Fault::too_many_links;
  return frontier_.complete(*lease, outcome, scratch) ? Frontier::Receipt::completed
                                                      : Frontier::Receipt::stale;
}

void set_for_outside_clients(FrontierOptions& options) {
  options.politeness.robots = false;
  options.politeness.outside_clients = true;
}

SeedsWithMetadata::SeedsWithMetadata(std::span<const Frontier::Url> urls) {
  for (const Frontier::Url& url : urls) {
    const bool valid = flaw_of(url) == nullptr;
    texts.push_back(valid ? std::string_view(url.url) : std::string_view());
    metadata.push_back(valid ? metadata_of(url) : UrlMetadata());
  }
}

const char* flaw_of(const Frontier::Url& url) {
  if (url.priority < -Frontier::highest_priority || url.priority > Frontier::highest_priority)
    return "priority must be a whole number from -100 to 100";
  return url.metadata.size() > Frontier::longest_metadata ? "metadata must be at most 1,024 bytes" : nullptr;
}

const char* flaw_of(const Frontier::Result& result) {
  if (result.status != 0 && (result.status < 100 || result.status > 999))
    return "status must be a whole number from 100 to 999, or 0";
  if (static_cast<std::size_t>(result.error) >= error_faults.size()) return "error is not a valid Error";
  if (!result.address.empty() && canonical_address(result.address).empty())
    return "address must be an IPv4 or IPv6 address, without a port";
  return nullptr;
}

std::optional<Frontier::Error> error_named(std::string_view name) {
  for (std::size_t i = 0; i < error_faults.size(); ++i) {
    if (policy_for(error_faults[i]).name == name) return static_cast<Frontier::Error>(i);
  }
  return {};
}

}  // namespace seine
