#include "crawler/render/page_requests.hpp"

#include "base/quantities.hpp"
#include "crawler/parse/html/names.hpp"
#include "crawler/parse/http_head.hpp"
#include "frontier/model/fault_policy.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/host_name.hpp"

namespace seine::render {
namespace {

// The fetcher sets these itself, or they would ask for something else than a whole GET.
constexpr html::NameTable<bool> fetchers_headers{
    "accept-encoding cache-control connection content-length cookie expect host pragma range referer te "
    "transfer-encoding upgrade upgrade-insecure-requests user-agent x-http-method x-http-method-override "
    "x-method-override",
    true};

std::string_view header_of(const json::object& headers, std::string_view name) {
  for (const auto& header : headers) {
    if (ascii::same(header.key(), name)) return text_at(headers, header.key());
  }
  return {};
}

bool is_one_line(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char c) { return c < ' ' && c != '\t'; });
}

std::vector<std::string> headers_to_pass_on(const json::object& headers) {
  constexpr std::size_t most_bytes = 16 << 10;
  std::vector<std::string> lines;
  std::size_t bytes = 0;
  for (const auto& header : headers) {
    const std::string_view name = header.key();
    const std::string_view value = text_at(headers, name);
    if (!is_token(name) || fetchers_headers[name] || value.empty() || !is_one_line(value) ||
        ascii::starts_with(name, "sec-") || ascii::starts_with(name, "if-") ||
        ascii::starts_with(name, "proxy-"))
      continue;
    if ((bytes += name.size() + value.size()) <= most_bytes)
      lines.push_back(std::string(name) + ": " + std::string(value));
  }
  return lines;
}

std::string_view refusal_words(Fault fault) {
  switch (fault) {
    case Fault::robots:
      return "disallowed by robots.txt";
    case Fault::excluded:
      return "excluded or blocklisted";
    case Fault::private_address:
      return "a private address, see --allow-private";
    case Fault::too_large:
      return "larger than --max-body";
    case Fault::deferred:
      return "its host is paused";
    default:
      return policy_for(fault).name;
  }
}

std::string shortened(std::string_view url) {
  constexpr std::size_t longest = 200;
  return std::string(url.substr(0, longest)) + (url.size() > longest ? "..." : "");
}

}  // namespace

PageRequests::PageRequests(Tab& tab, const PageJob& job, const RenderOptions& options, Rendering& rendering,
                           FoundLinks& found)
    : tab_(tab),
      job_(job),
      options_(options),
      rendering_(rendering),
      found_(found),
      own_frames_{tab.main_frame()} {}

void PageRequests::on_frame(std::string_view frame, std::string_view parent) {
  if (own_frames_.contains(parent) && own_frames_.size() < most_requests) own_frames_.emplace(frame);
}

SteadyClock::duration PageRequests::time_in_line() const {
  const auto now = any_under_way() ? SteadyClock::now() - waiting_since_ : SteadyClock::duration();
  return std::max(waited_ + now - in_transfers_, SteadyClock::duration());
}

bool PageRequests::is_own_site(UrlView url) const {
  return registered_domain(url.name()) == registered_domain(UrlView(job_.lease.url).name());
}

void PageRequests::on_request(const json::object& event) {
  const std::string id(text_at(event, "requestId"));
  const json::object& request = object_at(event, "request");
  const json::object& headers = object_at(request, "headers");
  const std::string_view type = text_at(event, "resourceType");
  const std::string_view frame = text_at(event, "frameId");
  const std::string_view method = text_at(request, "method");
  const bool is_prefetch = type == "Prefetch" || !header_of(headers, "Sec-Purpose").empty();
  if (type == "Document" && frame == tab_.main_frame() && !is_prefetch) return on_navigation(id, request);

  std::optional<std::string> url = canonical_url(text_at(request, "url"));
  const bool is_look = type == "Image" || type == "Font";
  if (url && options_.assets && (is_look || type == "Media")) found_.add(*url, LinkKind::asset);
  // None of these changes what the page says.
  if (!url || is_prefetch || (is_look && !options_.screenshots) || type == "Media" || type == "TextTrack" ||
      type == "Ping" || type == "CSPViolationReport" || type == "Manifest")
    return fail(id);
  if (method == "OPTIONS" && !header_of(headers, "Access-Control-Request-Method").empty())
    return allow_preflight(id, headers);
  // Any other may send a form, or change something on the server.
  if (method != "GET" && method != "HEAD") return refuse(id, *url, "only GET requests are sent");
  if (type == "EventSource" || header_of(headers, "Accept") == "text/event-stream")
    return refuse(id, *url, "an event stream");
  if (made_ == most_requests || bytes_ > most_bytes)
    return refuse(id, *url, "the page has asked for too much");

  const bool is_data = type == "XHR" || type == "Fetch";
  const auto kind = type == "Document" ? ResourceKind::document
                    : is_data          ? ResourceKind::data
                                       : ResourceKind::file;
  if (kind == ResourceKind::document && !is_own_site(UrlView(*url))) own_frames_.erase(std::string(frame));
  fetch(id, std::move(*url), kind, frame, headers);
}

// The tab stays on its page. Where that wants to go is a link.
void PageRequests::on_navigation(const std::string& id, const json::object& request) {
  if (!std::exchange(has_document_, true)) {
    const BrowserReply reply(job_.response, ResourceKind::document);
    return tab_.send_serialized("Fetch.fulfillRequest", reply.parameters(id, true));
  }
  found_.add(std::string(text_at(request, "url")).append(text_at(request, "urlFragment")), LinkKind::page);
  fail(id, "Aborted");  // after any other reason, the browser would show a page of its own
}

void PageRequests::fetch(const std::string& id, std::string url, ResourceKind kind, std::string_view frame,
                         const json::object& headers) {
  const bool first_party = own_frames_.contains(frame) && is_own_site(UrlView(url));
  const std::string_view cookies = header_of(headers, "Cookie");
  const ResourceRequest request{.url = std::move(url),
                                .page = job_.lease.url,
                                .referrer = canonical_url(header_of(headers, "Referer")).value_or(""),
                                .first_party = first_party,
                                .headers = headers_to_pass_on(headers),
                                .cookies = std::string(first_party && is_one_line(cookies) ? cookies : ""),
                                .ownership = job_.lease.ownership};
  ++made_;
  if (under_way_++ == 0) waiting_since_ = SteadyClock::now();
  const std::weak_ptr<void> page = is_open_;
  // The task runs on the tab's thread, which is also the one that ends the page.
  const auto answer = [this, page, id, request, inbox = tab_.inbox()](
                          std::shared_ptr<const BrowserReply> reply, bool fresh) {
    inbox->push(std::function<void()>([this, page, id, request, reply = std::move(reply), fresh] {
      if (!page.expired()) deliver(id, request, *reply, fresh);
    }));
  };
  job_.cache.get(request, kind, job_.fetcher, {page, answer});
}

void PageRequests::deliver(const std::string& id, const ResourceRequest& request, const BrowserReply& reply,
                           bool fresh) {
  if (--under_way_ == 0) waited_ += SteadyClock::now() - waiting_since_;
  if (fresh) in_transfers_ += reply.elapsed;
  bytes_ += reply.body.size() / 4 * 3;

  if (const Fault fault = reply.passing_fault(); fault != Fault::none) {
    const std::string words =
        "its request for " + shortened(request.url) + " failed (" + std::string(refusal_words(fault)) + ')';
    if (first_failure_.empty()) first_failure_ = words;
    // A timeout is also how a request ends that a page keeps open for news.
    if (first_own_failure_.empty() && request.first_party && !reply.keeps_failing && fault != Fault::timeout)
      first_own_failure_ = words;
  }
  if (reply.fault == Fault::none && reply.status >= 400)
    note_refusal(request.url, "status " + std::to_string(reply.status));
  if (reply.fault != Fault::none) return refuse(id, request.url, refusal_words(reply.fault));
  tab_.send_serialized("Fetch.fulfillRequest", reply.parameters(id, fresh && request.first_party));
}

void PageRequests::judge_failures(bool is_empty) {
  const std::string& failure = first_own_failure_.empty() && is_empty ? first_failure_ : first_own_failure_;
  if (failure.empty() || !rendering_.problem.empty()) return;
  rendering_.problem = failure;
  rendering_.may_pass = true;
}

// The request that follows is a GET or is refused, and the browser still checks its answer.
void PageRequests::allow_preflight(const std::string& id, const json::object& headers) {
  std::string head = "HTTP/1.1 204 \r\nAccess-Control-Allow-Credentials: true\r\n";
  for (const auto& [allowed, asked] : {std::pair("Origin", "Origin"),
                                       {"Methods", "Access-Control-Request-Method"},
                                       {"Headers", "Access-Control-Request-Headers"}})
    head.append("Access-Control-Allow-")
        .append(allowed)
        .append(": ")
        .append(header_of(headers, asked))
        .append("\r\n");
  const BrowserReply reply({.status = 204, .head = head + "\r\n"}, ResourceKind::data);
  tab_.send_serialized("Fetch.fulfillRequest", reply.parameters(id, false));
}

void PageRequests::fail(const std::string& id, const char* reason) {
  tab_.send("Fetch.failRequest", {{"requestId", id}, {"errorReason", reason}});
}

void PageRequests::note_refusal(std::string_view url, std::string_view cause) {
  if (rendering_.refused++ == 0) rendering_.first_refusal = shortened(url) + " (" + std::string(cause) + ')';
}

void PageRequests::refuse(const std::string& id, std::string_view url, std::string_view cause) {
  note_refusal(url, cause);
  fail(id);
}

}  // namespace seine::render
