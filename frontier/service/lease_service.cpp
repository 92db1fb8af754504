#include "frontier/service/lease_service.hpp"

#include <arpa/inet.h>

#include "base/ascii.hpp"
#include "base/parse_number.hpp"
#include "base/random.hpp"
#include "frontier/model/fault_policy.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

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

calls::Completion completion_of(std::uint64_t lease, const Frontier::Result& result) {
  calls::Completion done{lease, outcome_of(result), result.location};
  done.links.reserve(result.links.size());
  for (const Frontier::Url& link : result.links) {
    done.links.push_back(flaw_of(link) != nullptr
                             ? MessageUrl{"invalid:"}
                             : MessageUrl{.url = link.url, .metadata = metadata_of(link)});
  }
  return done;
}

std::uint32_t partition_of_lease_id(std::uint64_t id) {
  return static_cast<std::uint32_t>(id >> lease_id_partition_shift);
}

}  // namespace

LeaseService::LeaseService(Dispatcher& dispatcher)
    : dispatcher_(dispatcher),
      run_(std::to_string(dispatcher.runtime().single_partition() != nullptr
                              ? random_word()
                              : dispatcher.peers().fingerprinter()("lease").low) +
           '-') {}

std::vector<Verdict> LeaseService::offer(std::span<const Frontier::Url> urls) {
  const SeedsWithMetadata seeds(urls);
  if (Runtime& runtime = dispatcher_.runtime(); runtime.single_partition() != nullptr) {
    std::vector<Verdict> verdicts = runtime.offer(seeds.texts, SeedSource::list, seeds.metadata);
    runtime.sync();
    return verdicts;
  }
  // Not through the inboxes, since only a URL's owner can tell exactly one client that it is new.
  Peers& peers = dispatcher_.peers();
  peers.widen_scope(seeds.texts);
  std::map<std::uint32_t, calls::Offer> offers;
  std::vector<std::pair<std::uint32_t, std::size_t>> places;
  for (std::size_t i = 0; i < urls.size(); ++i) {
    const auto url = canonical_url(seeds.texts[i]);
    const std::uint32_t partition =
        url ? partition_of(UrlView(*url), peers.fingerprinter(), peers.partitions()) : 0;
    places.emplace_back(partition, offers[partition].seeds.size());
    offers[partition].seeds.push_back({.url = std::string(seeds.texts[i]), .metadata = seeds.metadata[i]});
  }
  dispatcher_.on_own(offers);
  std::vector<Verdict> verdicts;
  verdicts.reserve(places.size());
  for (const auto& [partition, index] : places) verdicts.push_back(offers[partition].verdicts.at(index));
  return verdicts;
}

Frontier::Leases LeaseService::lease(std::size_t most, Frontier::Duration lifetime, std::size_t most_bytes) {
  calls::TakeLeases taken =
      dispatcher_.on_each(calls::TakeLeases{lifetime, most, most_bytes}, Dispatcher::Reach::available);
  Frontier::Leases out;
  for (calls::LeasedUrl& lease : taken.leases) {
    out.leases.push_back({run_ + std::to_string(lease.id), std::move(lease.url), lease.depth,
                          lease.metadata.priority, std::move(lease.metadata.text)});
  }
  if (!out.leases.empty()) return out;
  out.finished = taken.finished;
  if (taken.finished) {
    out.wait = wait_when_finished;
  } else if (taken.ask_again == never) {
    out.wait = longest_wait_beside_leases;
  } else {
    const Time now = dispatcher_.runtime().now();
    out.wait = std::chrono::ceil<Frontier::Duration>(std::max(taken.ask_again, now) - now);
    if (taken.any_out) out.wait = std::min(out.wait, longest_wait_beside_leases);
  }
  return out;
}

std::optional<std::uint64_t> LeaseService::id_in(std::string_view token) const {
  const auto id =
      token.starts_with(run_) ? parse_number<std::uint64_t>(token.substr(run_.size())) : std::nullopt;
  return id && partition_of_lease_id(*id) < dispatcher_.peers().partitions() ? id : std::nullopt;
}

std::vector<Frontier::Receipt> LeaseService::complete(std::span<const Frontier::Result> results) {
  std::vector<Frontier::Receipt> receipts(results.size(), Frontier::Receipt::stale);
  std::map<std::uint32_t, calls::Complete> completions;
  std::map<std::uint32_t, std::vector<std::size_t>> places;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (flaw_of(results[i]) != nullptr) {
      receipts[i] = Frontier::Receipt::invalid;
    } else if (const auto id = id_in(results[i].token)) {
      completions[partition_of_lease_id(*id)].completions.push_back(completion_of(*id, results[i]));
      places[partition_of_lease_id(*id)].push_back(i);
    }
  }
  dispatcher_.on_own(completions);
  for (const auto& [partition, indexes] : places) {
    for (std::size_t i = 0; i < indexes.size(); ++i) {
      if (completions[partition].completions.at(i).taken) receipts[indexes[i]] = Frontier::Receipt::completed;
    }
  }
  return receipts;
}

std::vector<bool> LeaseService::extend(std::span<const std::string> tokens, Frontier::Duration lifetime) {
  std::map<std::uint32_t, calls::Extend> extensions;
  for (const std::string& token : tokens) {
    if (const auto id = id_in(token))
      extensions.try_emplace(partition_of_lease_id(*id), calls::Extend{lifetime})
          .first->second.leases.push_back(*id);
  }
  dispatcher_.on_own(extensions);
  boost::unordered_flat_set<std::uint64_t> extended;
  for (const auto& [partition, call] : extensions) extended.insert(call.leases.begin(), call.leases.end());
  extended.erase(0);
  std::vector<bool> results;
  for (const std::string& token : tokens) results.push_back(extended.contains(id_in(token).value_or(0)));
  return results;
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
