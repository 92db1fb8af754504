#include "server/http/api.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <boost/json/serialize.hpp>

#include "base/ascii.hpp"
#include "base/parse_number.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "frontier/service/lease_service.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/route.hpp"
#include "server/http/known_keys.hpp"
#include "server/http/metrics.hpp"
#include "server/http/request_json.hpp"
#include "server/http/unicode_host.hpp"
#include "server/stats/explanation.hpp"
#include "server/stats/stats_json.hpp"

namespace seine {
namespace {

namespace json = boost::json;

constexpr std::size_t most_hosts_in_a_reply = 1000;
constexpr std::size_t most_offset = 100'000;

double seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

std::vector<Frontier::Url> urls_in(const HttpRequest& request, BatchReply& reply) {
  refuse_unknown_parameters(request, {});
  const json::value body = parse_body(request.body);
  std::vector<Frontier::Url> urls;
  for (const json::value& item : batch_in(body, "urls", "URLs"))
    urls.push_back(url_from(item, {urls.size()}, reply));
  return urls;
}

void change_with_store(const LiveCrawl& crawl, const std::function<void()>& work) {
  if (crawl.control.disk_is_low()) throw HttpError(507, "the disk is nearly full");
  change_unless_ended(crawl.control, crawl.frontier, work);
}

void change(RunControl& control, const std::function<void()>& work) {
  if (control.change(work)) return;
  // An interrupted run resumes when it is started again.
  if (control.state() == RunState::interrupted) throw HttpError(503, "the server is stopping");
  throw HttpError(409, "the crawl has ended");
}

HttpReply add_urls(const LiveCrawl& crawl, const HttpRequest& request) {
  BatchReply reply;
  const std::vector<Frontier::Url> urls = urls_in(request, reply);
  // As from a seed file: a name that turns out to be a private address stays refused. A service's URLs come
  // from programs, whose stream would never let a dead host be given up.
  std::vector<Verdict> verdicts;
  if (crawl.service != nullptr) {
    change_with_store(crawl, [&] { verdicts = crawl.service->offer(urls); });
  } else {
    const SeedsWithMetadata seeds(urls);
    change_durably(crawl,
                   [&] { verdicts = crawl.frontier.offer(seeds.texts, SeedSource::person, seeds.metadata); });
  }
  for (const Verdict verdict : verdicts) reply.add(name_of(verdict));
  return std::move(reply).reply();
}

HttpReply forget_urls(const LiveCrawl& crawl, const HttpRequest& request) {
  BatchReply reply;
  const std::vector<Frontier::Url> urls = urls_in(request, reply);
  std::vector<std::string> canonical;
  std::vector<bool> valid;
  const bool keeps_routes = crawl.frontier.peers().rules().keeps_routes();
  for (const std::string_view given : SeedsWithMetadata(urls).texts) {
    auto url = keeps_routes ? canonical_url_with_route(given) : canonical_url(given);
    valid.push_back(url.has_value());
    if (url) canonical.push_back(std::move(*url));
  }
  change_durably(crawl, [&] {
    const UrlStates states = crawl.frontier.forget(canonical);
    auto state = states.begin();
    for (const bool is_valid : valid) reply.add(!is_valid ? "invalid" : *state++ ? "queued" : "unknown");
  });
  return std::move(reply).reply();
}

HttpReply set_paused(const LiveCrawl& crawl, const HttpRequest& request, bool paused) {
  refuse_unknown_parameters(request, {});
  const json::value body = ascii::trim(request.body).empty() ? json::value() : parse_body(request.body);
  if (!body.is_null() && !body.is_object()) throw HttpError(400, "the body must be empty, or {}");
  refuse_unknown_keys(body, {}, "the body");
  using Change = calls::NodeState::Change;
  change(crawl.control, [&] {
    if (crawl.dispatcher == nullptr) return crawl.control.pause(paused);
    crawl.dispatcher->on_each(calls::NodeState{paused ? Change::pause : Change::resume});
  });
  return {json::serialize(json::object{{"state", name_of(crawl.run_status().state)}})};
}

HttpReply explain_url(const LiveCrawl& crawl, const HttpRequest& request) {
  refuse_unknown_parameters(request, {"url"});
  const std::string typed = request.parameter("url").value_or("");
  if (typed.empty())
    throw HttpError(400, "the url parameter is required, as in /v1/explain?url=https%3A%2F%2Fexample.org%2F");
  const std::string url = crawl.kind == RunKind::client_queues ? typed : seed_url(typed).value_or(typed);
  return {explanation_json(crawl.frontier.reader().explain(url), crawl.hold(crawl.run_status()))};
}

std::size_t count_parameter(const HttpRequest& request, const char* name, std::size_t default_count,
                            std::size_t most) {
  const auto text = request.parameter(name);
  if (!text) return default_count;
  const auto count = parse_number<std::size_t>(*text);
  if (!count || *count > most) throw HttpError(400, fmt::format("{} must be from 0 to {}", name, most));
  return *count;
}

HostQuery host_query(const HttpRequest& request) {
  refuse_unknown_parameters(request, {"search", "sort", "offset", "limit"});
  HostQuery query;
  query.search = folded_host_part(ascii::trim(request.parameter("search").value_or("")));
  query.offset = count_parameter(request, "offset", query.offset, most_offset);
  query.limit = count_parameter(request, "limit", query.limit, most_hosts_in_a_reply);
  if (const auto sort = request.parameter("sort")) {
    query.descending = sort->starts_with('-');
    const auto column = std::ranges::find(host_column_names, sort->substr(query.descending ? 1 : 0));
    if (column == host_column_names.end())
      throw HttpError(400, fmt::format("sort must be one of {}. Prefix it with - for descending order",
                                       fmt::join(host_column_names, ", ")));
    query.sort = static_cast<HostColumn>(column - host_column_names.begin());
  }
  return query;
}

}  // namespace

void change_unless_ended(RunControl& control, const Runtime& frontier, const std::function<void()>& work) {
  const auto refuse_without_store = [&] {
    if (frontier.waits_for_store())
      throw HttpError(503, "the cluster's Redis is not accepting writes. Retry later");
  };
  refuse_without_store();
  change(control, [&] {
    try {
      work();
    } catch (const std::exception&) {
      refuse_without_store();
      throw;
    }
  });
}

void change_durably(const LiveCrawl& crawl, const std::function<void()>& work) {
  change_with_store(crawl, [&] {
    work();
    crawl.frontier.sync();
  });
}

json::object stats_object(const Progress& progress, RunState state) {
  json::object stats = progress_object(progress);
  stats["hosts"] = progress.hosts;
  stats["state"] = name_of(state);
  return stats;
}

json::object hosts_object(const HostPage& page, const LiveCrawl& crawl, const RunStatus& run_status) {
  const Time now = crawl.frontier.now();
  const Hold hold = crawl.hold(run_status);
  json::array hosts;
  for (const HostReport& host : page.hosts) {
    json::object& row = hosts.emplace_back(json::object()).get_object();
    row["host"] = host.name;
    row["unicode_host"] = crawl.kind == RunKind::client_queues ? host.name : unicode_host(host.name);
    row["address"] = host.address.empty() ? json::value() : json::value(host.address);
    row["queued"] = host.queued;
    row["in_flight"] = host.in_flight;
    row["fetched"] = host.fetched;
    row["failed"] = host.failed;
    row["errors"] = host.urls_with_errors();
    row["client_errors"] = host.errors.client;
    row["server_errors"] = host.errors.server;
    row["timeouts"] = host.errors.timeouts;
    row["response_time"] = seconds(host.response_time);
    row["delay"] = seconds(host.delay);
    row["own_delay"] = host.has_own_delay;
    row["paused"] = host.paused;
    row["wait"] = host_wait_names[static_cast<std::size_t>(host.wait)];
    row["wait_left"] =
        host.until == never ? json::value() : json::value(seconds(std::max(host.until, now) - now));
    const Hold held_by = hold_on(host.wait, hold);
    row["held_by"] =
        held_by == Hold::none ? json::value() : json::value(hold_names[static_cast<std::size_t>(held_by)]);
    row["wait_text"] = wait_text(host.wait, hold);
  }
  return {{"hosts", std::move(hosts)},
          {"total", run_status.progress.hosts},
          {"searched", page.searched},
          {"matching", page.matching}};
}

json::array crawl_ids(const LiveCrawl& crawl) {
  json::array ids;
  for (const auto& other : crawl.other_crawls()) ids.emplace_back(other->id);
  return ids;
}

Route with_choice_of_crawl(const LiveCrawl& crawl, Route route) {
  route.answer = [&crawl, own = std::move(route.answer)](const HttpRequest& request) {
    const auto id = request.parameter("crawl");
    if (!id) return own(request);
    HttpRequest rest = request;
    rest.query.clear();
    for (std::string_view query = request.query; !query.empty();) {
      if (const std::string_view pair = ascii::take_until(query, '&');
          pair != "crawl" && !pair.starts_with("crawl="))
        rest.query.append(pair) += '&';
    }
    for (const auto& other : crawl.other_crawls()) {
      if (other->id == *id) return std::ranges::find(other->routes, request.path, &Route::path)->answer(rest);
    }
    throw HttpError(404, "there is no such crawl. GET /v1/crawls lists them");
  };
  return route;
}

Routes api_routes(const LiveCrawl& crawl, HostIndex& hosts) {
  const auto stats = [&](const HttpRequest& request) {
    refuse_unknown_parameters(request, {});
    const auto [state, progress] = crawl.run_status();
    return HttpReply{json::serialize(stats_object(progress, state))};
  };
  const auto list_hosts = [&](const HttpRequest& request) {
    const HostPage page = hosts.query(host_query(request));
    return HttpReply{json::serialize(hosts_object(page, crawl, crawl.run_status()))};
  };
  const auto list_crawls = [&](const HttpRequest& request) {
    refuse_unknown_parameters(request, {});
    return HttpReply{json::serialize(json::object{{"crawls", crawl_ids(crawl)}})};
  };
  const auto health = [](const HttpRequest&) { return HttpReply{"ok\n", "text/plain"}; };
  return {
      {"GET", "/v1/stats", stats},
      {"GET", "/v1/hosts", list_hosts},
      {"GET", "/v1/crawls", list_crawls},
      {"GET", "/v1/explain", [&](const HttpRequest& request) { return explain_url(crawl, request); }},
      {"POST", "/v1/urls", [&](const HttpRequest& request) { return add_urls(crawl, request); }},
      {"POST", "/v1/forget", [&](const HttpRequest& request) { return forget_urls(crawl, request); }},
      {"POST", "/v1/pause", [&](const HttpRequest& request) { return set_paused(crawl, request, true); }},
      {"POST", "/v1/resume", [&](const HttpRequest& request) { return set_paused(crawl, request, false); }},
      metrics_route(crawl),
      {"GET", "/healthz", health, true},
  };
}

}  // namespace seine
