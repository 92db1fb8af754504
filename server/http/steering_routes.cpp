#include "server/http/steering_routes.hpp"

#include <spdlog/fmt/fmt.h>

#include <boost/json/serialize.hpp>

#include "base/ascii.hpp"
#include "base/usage_error.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "server/http/api.hpp"
#include "server/http/known_keys.hpp"
#include "server/http/members.hpp"

namespace seine {
namespace {

namespace json = boost::json;

constexpr std::size_t longest_pattern = 8 << 10;

struct Steered {
  std::string text;
  std::optional<std::uint64_t> urls;
};

// It throws std::invalid_argument or UsageError for what the client has got wrong.
using Steer = std::function<Steered(const Members& body)>;

Route steering_route(const SteeredCrawl& crawl, std::string_view path, void (*check_keys)(const json::value&),
                     Steer steer) {
  const auto answer = [&crawl, check_keys, steer = std::move(steer)](const HttpRequest& request) {
    refuse_unknown_parameters(request, {});
    const json::value body = ascii::trim(request.body).empty() ? json::object() : parse_body(request.body);
    if (!body.is_object()) throw HttpError(400, "the body must be a JSON object");
    check_keys(body);
    Steered done;
    try {
      change_unless_ended(crawl.control, crawl.dispatcher.runtime(), [&] { done = steer(Members(body)); });
    } catch (const std::invalid_argument& error) {
      throw HttpError(400, error.what());
    } catch (const UsageError& error) {
      throw HttpError(400, error.what());
    }
    json::object reply{{"text", printable(done.text)}};
    if (done.urls) reply["urls"] = *done.urls;
    return HttpReply{json::serialize(reply)};
  };
  return {"POST", path, answer};
}

std::string host_in(const SteeredCrawl& crawl, const Members& body) {
  std::string typed = body.text("host");
  if (typed.empty()) throw std::invalid_argument(R"(host is required, as in {"host": "example.org"})");
  const CrawlReader& reader = crawl.dispatcher.runtime().reader();
  // As the table of hosts shows it. A port of 443 would be lost on the way through a URL.
  if (reader.report_host(typed)) return typed;
  std::string host(UrlView(typed_url(typed)).authority());
  if (!reader.report_host(host))
    throw HttpError(404, "this crawl has no host " + host + ". Include the port or www. if it has one");
  return host;
}

std::string pattern_in(const Members& body) {
  std::string pattern = body.text("pattern");
  if (!body.has("pattern"))
    throw std::invalid_argument(R"(pattern is required, as in {"pattern": "/calendar/"})");
  if (pattern.size() > longest_pattern) throw std::invalid_argument("a pattern may have at most 8,192 bytes");
  return pattern;
}

Steered set_host_delay(const SteeredCrawl& crawl, const Members& body) {
  const std::string host = host_in(crawl, body);
  const std::optional<Duration> delay = body.seconds("seconds");
  if (delay > std::chrono::hours(24)) throw std::invalid_argument("seconds must be from 0 to 86,400");
  Steering(crawl.dispatcher).set_delay(host, delay);
  if (!delay) return {host + " has the usual delay again."};
  const std::chrono::duration<double> seconds = *delay;
  return {"The delay of " + host + " is now " + fmt::format("{} s.", seconds.count())};
}

}  // namespace

std::string requeued_text(std::uint64_t urls) {
  return urls == 0 ? "" : " Queued " + show_counted(urls, "URL") + " again.";
}

Routes steering_routes(const SteeredCrawl& crawl) {
  const auto no_keys = [](const json::value& body) { refuse_unknown_keys(body, {}, "the body"); };
  const auto host_key = [](const json::value& body) { refuse_unknown_keys(body, {"host"}, "the body"); };
  const auto delay_keys = [](const json::value& body) {
    refuse_unknown_keys(body, {"host", "seconds"}, "the body");
  };
  const auto pattern_key = [](const json::value& body) {
    refuse_unknown_keys(body, {"pattern"}, "the body");
  };

  const auto set_paused = [&crawl](bool paused) {
    return [&crawl, paused](const Members& body) {
      const std::string host = host_in(crawl, body);
      Steering(crawl.dispatcher).set_paused(host, paused);
      return Steered{(paused ? "Paused " : "Resumed ") + host + '.' +
                     (!paused && crawl.control.is_paused() ? " The crawl as a whole is still paused." : "")};
    };
  };
  const auto drop = [&crawl](const Members& body) {
    const std::string host = host_in(crawl, body);
    const std::uint64_t urls = Steering(crawl.dispatcher).drop_queue(host);
    return Steered{"Dropped " + show_counted(urls, "queued URL") + " of " + host + '.', urls};
  };
  const auto retry = [&crawl](const Members& body) {
    const std::string host = host_in(crawl, body);
    const std::uint64_t urls = Steering(crawl.dispatcher).retry_failures(host);
    return Steered{"Queued " + show_counted(urls, "failed URL") + " of " + host + " again.", urls};
  };
  const auto exclude = [&crawl](const Members& body) {
    const std::string pattern = pattern_in(body);
    Steering(crawl.dispatcher).add_exclude(pattern);
    return Steered{"URLs that match " + pattern +
                   " are now excluded. Those that are queued are dropped at their turn."};
  };
  const auto unexclude = [&crawl](const Members& body) {
    const std::string pattern = pattern_in(body);
    const std::uint64_t urls = Steering(crawl.dispatcher).remove_exclude(pattern);
    return Steered{"Removed the exclude " + pattern + '.' + requeued_text(urls), urls};
  };
  const auto list_excludes = [&crawl](const HttpRequest& request) {
    refuse_unknown_parameters(request, {});
    json::array patterns;
    for (const std::string& pattern : Steering(crawl.dispatcher).excludes())
      patterns.emplace_back(printable(pattern));
    return HttpReply{json::serialize(json::object{{"excludes", std::move(patterns)}})};
  };
  return {
      steering_route(crawl, "/v1/hosts/delay", delay_keys,
                     [&crawl](const Members& body) { return set_host_delay(crawl, body); }),
      steering_route(crawl, "/v1/hosts/pause", host_key, set_paused(true)),
      steering_route(crawl, "/v1/hosts/resume", host_key, set_paused(false)),
      steering_route(crawl, "/v1/hosts/drop", host_key, drop),
      steering_route(crawl, "/v1/hosts/retry", host_key, retry),
      steering_route(crawl, "/v1/excludes/add", pattern_key, exclude),
      steering_route(crawl, "/v1/excludes/remove", pattern_key, unexclude),
      steering_route(crawl, "/v1/blocklist/reload", no_keys,
                     [&crawl](const Members&) { return Steered{crawl.reload_blocklist()}; }),
      {"GET", "/v1/excludes", list_excludes},
  };
}

}  // namespace seine
