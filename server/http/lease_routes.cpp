#include "server/http/lease_routes.hpp"

#include <spdlog/fmt/fmt.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/quantities.hpp"
#include "server/http/known_keys.hpp"
#include "server/http/members.hpp"

namespace seine {
namespace {

namespace json = boost::json;
using namespace std::chrono_literals;

constexpr std::size_t default_leases = 100;
constexpr Frontier::Duration default_lifetime = 60s;
constexpr std::size_t most_leased_bytes = 2 << 20;
constexpr std::size_t most_links = 500'000;
constexpr Frontier::Duration wait_while_held = 1s;
constexpr std::array<std::string_view, 3> receipt_names = {"completed", "stale", "invalid"};

// What came by HTTP is JSON text. The library takes any bytes, and those go out as a string.
std::string metadata_json(const std::string& stored) {
  boost::system::error_code error;
  json::parse(stored, error);
  return error ? json::serialize(json::string_view(printable(stored))) : stored;
}

// No character of a canonical URL or of a token needs an escape.
HttpReply reply_with(const Frontier::Leases& given) {
  std::string body = R"({"urls":[)";
  for (const Frontier::Lease& lease : given.leases) {
    fmt::format_to(std::back_inserter(body), R"({{"url":"{}","lease":"{}","depth":{},"priority":{})",
                   lease.url, lease.token, lease.depth, lease.priority);
    if (!lease.metadata.empty()) body += R"(,"metadata":)" + metadata_json(lease.metadata);
    body += &lease == &given.leases.back() ? "}" : "},";
  }
  fmt::format_to(std::back_inserter(body), R"(],"wait":{},"finished":{}}})",
                 std::chrono::duration<double>(given.wait).count(), given.finished);
  return {std::move(body)};
}

void unless_ended(RunControl& control, const std::function<void()>& work) {
  if (!control.unless_ended(work)) throw HttpError(503, "the server is stopping");
}

void check_lifetime(Frontier::Duration lifetime) {
  if (lifetime == 0s || lifetime > LeaseService::longest_lease)
    throw HttpError(400, "seconds must be from 0.001 to 86,400");
}

HttpReply extend(LeaseService& service, RunControl& control, const HttpRequest& request) {
  refuse_unknown_parameters(request, {});
  const json::value body = parse_body(request.body);
  refuse_unknown_keys(body, {"leases", "seconds"}, "the body");
  std::vector<std::string> tokens;
  Frontier::Duration lifetime{};
  try {
    const Members asked(body);
    lifetime = asked.seconds("seconds").value_or(default_lifetime);
    const json::array* leases = asked.list("leases");
    if (leases == nullptr || !std::ranges::all_of(*leases, &json::value::is_string))
      throw std::invalid_argument("leases must be a list of strings");
    if (leases->size() > most_in_a_batch)
      throw HttpError(413, "a request may have at most " + show_count(most_in_a_batch) + " leases");
    for (const json::value& token : *leases) tokens.emplace_back(token.get_string());
  } catch (const std::invalid_argument& error) {
    throw HttpError(400, error.what() + std::string(R"(. Example body: {"leases": ["..."], "seconds": 60})"));
  }
  check_lifetime(lifetime);
  BatchReply reply;
  unless_ended(control, [&] {
    for (const bool is_out : service.extend(tokens, lifetime)) reply.add(is_out ? "extended" : "stale");
  });
  return std::move(reply).reply();
}

HttpReply lease(LeaseService& service, RunControl& control, const HttpRequest& request) {
  refuse_unknown_parameters(request, {});
  const json::value body = request.body.empty() ? json::object() : parse_body(request.body);
  refuse_unknown_keys(body, {"max", "seconds"}, "the body");
  std::size_t most = 0;
  Frontier::Duration lifetime{};
  try {
    const Members asked(body);
    most = asked.count("max", most_in_a_batch).value_or(default_leases);
    lifetime = asked.seconds("seconds").value_or(default_lifetime);
  } catch (const std::invalid_argument& error) {
    throw HttpError(400, error.what() + std::string(R"(. Example body: {"max": 100, "seconds": 60})"));
  }
  check_lifetime(lifetime);
  Frontier::Leases given{.wait = wait_while_held};
  unless_ended(control, [&] {
    const RunState state = control.state();
    if (state != RunState::paused && state != RunState::disk_low)
      given = service.lease(most, lifetime, most_leased_bytes);
  });
  return reply_with(given);
}

Frontier::Result result_from(const json::value& item, std::size_t index, std::size_t& links,
                             BatchReply& reply) {
  constexpr std::uint64_t most_bytes = 1ULL << 40;
  refuse_unknown_keys(item,
                      {"lease", "status", "error", "links", "location", "address", "retry_after",
                       "crawl_delay", "response_time", "type", "bytes"},
                      "a result");
  const Members given(item);
  if (!given.has("lease")) throw std::invalid_argument("lease is required");
  if (!given.has("status") && !given.has("error")) throw std::invalid_argument("status or error is required");

  Frontier::Result result{.token = given.text("lease")};
  result.status = static_cast<int>(given.count("status", 999).value_or(0));
  result.location = given.text("location");
  if (const auto known = error_named(given.text("error"))) {
    result.error = *known;
  } else {
    result.detail = given.text("error");
  }
  result.address = given.text("address");
  result.retry_after = given.seconds("retry_after");
  result.crawl_delay = given.seconds("crawl_delay");
  result.response_time = given.seconds("response_time").value_or(0s);
  result.type = given.text("type");
  result.bytes = given.count("bytes", most_bytes).value_or(0);
  if (const char* flaw = flaw_of(result)) throw std::invalid_argument(flaw);

  if (const json::array* list = given.list("links")) {
    links += list->size();
    if (links > most_links)
      throw HttpError(413, "a request may have at most " + show_count(most_links) + " links");
    result.links.reserve(list->size());
    for (const json::value& link : *list)
      result.links.push_back(url_from(link, {index, result.links.size()}, reply));
  }
  return result;
}

std::vector<Frontier::Result> results_in(const HttpRequest& request, BatchReply& reply) {
  refuse_unknown_parameters(request, {});
  const json::value body = parse_body(request.body);
  std::vector<Frontier::Result> results;
  std::size_t links = 0;
  for (const json::value& item : batch_in(body, "results", "results")) {
    try {
      results.push_back(result_from(item, results.size(), links, reply));
    } catch (const std::invalid_argument& error) {
      reply.note({results.size()}, error.what());
      results.push_back({.status = -1});  // which the service calls invalid
    }
  }
  return results;
}

// Also while the disk is low: the reserve is there for the work that is under way.
HttpReply complete(LeaseService& service, RunControl& control, const HttpRequest& request) {
  BatchReply reply;
  const std::vector<Frontier::Result> results = results_in(request, reply);
  unless_ended(control, [&] {
    for (const Frontier::Receipt receipt : service.complete(results))
      reply.add(receipt_names[static_cast<std::size_t>(receipt)]);
  });
  return std::move(reply).reply();
}

}  // namespace

Routes lease_routes(LeaseService& service, RunControl& control) {
  return {
      {"POST", "/v1/lease", [&](const HttpRequest& request) { return lease(service, control, request); }},
      {"POST", "/v1/extend", [&](const HttpRequest& request) { return extend(service, control, request); }},
      {"POST", "/v1/complete",
       [&](const HttpRequest& request) { return complete(service, control, request); }}};
}

}  // namespace seine
