#include "crawler/fetch/request.hpp"

#include <algorithm>

#include "base/ascii.hpp"
#include "base/ip_address.hpp"
#include "crawler/fetch/cookie_jar.hpp"
#include "crawler/parse/base64.hpp"

namespace seine {
namespace {

bool has_header(const std::vector<std::string>& lines, std::string_view name_and_colon) {
  return std::ranges::any_of(lines,
                             [&](const auto& line) { return ascii::starts_with(line, name_and_colon); });
}

// As curl reads no_proxy: a name covers its subdomains, and an address may be a range.
bool is_excepted(std::string_view exceptions, std::string_view name) {
  const auto address = IpAddress::parse(name);
  while (!exceptions.empty()) {
    std::string entry = ascii::lower(ascii::trim(ascii::take_until(exceptions, ',')));
    if (entry.starts_with('.')) entry.erase(0, 1);
    if (entry.empty()) continue;
    if (entry == "*" || (address ? address->is_in(entry) : name == entry || name.ends_with('.' + entry)))
      return true;
  }
  return false;
}

// The W3C's Referrer Policy, section 8.3.
std::string referrer_under(ReferrerPolicy policy, UrlView page, UrlView target) {
  constexpr std::size_t longest = 4096;
  const bool same_origin = page.origin() == target.origin();
  const bool downgrade = page.secure() && !target.secure();
  std::string origin = std::string(page.origin()) + '/';
  std::string whole = page.text().size() > longest ? origin : std::string(page.without_route());
  switch (policy) {
    case ReferrerPolicy::no_referrer:
      return {};
    case ReferrerPolicy::no_referrer_when_downgrade:
      return downgrade ? "" : whole;
    case ReferrerPolicy::same_origin:
      return same_origin ? whole : "";
    case ReferrerPolicy::origin:
      return origin;
    case ReferrerPolicy::strict_origin:
      return downgrade ? "" : origin;
    case ReferrerPolicy::origin_when_cross_origin:
      return same_origin ? whole : origin;
    case ReferrerPolicy::unsafe_url:
      return whole;
    default:
      return same_origin ? whole : downgrade ? "" : origin;
  }
}

}  // namespace

std::vector<std::string> public_headers(const FetchOptions& options, const Validators& validators) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view name_and_colon, std::string_view value) {
    if (value.empty() || has_header(options.headers, name_and_colon)) return;
    lines.emplace_back(name_and_colon).append(" ").append(value);
  };
  add("User-Agent:", options.user_agent);
  add("Accept:", "text/html,application/xhtml+xml,*/*;q=0.8");
  // Only these two are decoded by every reader of archives.
  add("Accept-Encoding:", options.keep_all_bodies ? "gzip, deflate" : "gzip, deflate, br, zstd");
  add("If-None-Match:", validators.etag);
  add("If-Modified-Since:", validators.last_modified);
  lines.insert(lines.end(), options.headers.begin(), options.headers.end());
  return lines;
}

std::vector<std::string> secret_headers(const FetchOptions& options, UrlView url) {
  std::vector<std::string> lines;
  if (!options.seed_headers.empty() && options.has_seed_at(url)) lines = options.seed_headers;
  for (const Credentials& credentials : options.credentials) {
    if (credentials.host != url.authority() || (credentials.https_only && !url.secure())) continue;
    for (const std::string& line : credentials.headers) {
      if (ascii::starts_with(line, "Cookie:") || !has_header(lines, line.substr(0, line.find(':') + 1)))
        lines.push_back(line);
    }
  }
  return lines;
}

void add_page_headers(const ResourceRequest& request, std::vector<std::string>& lines) {
  for (const std::string& line : request.headers) {
    const std::string name = line.substr(0, line.find(':') + 1);
    if (ascii::same(name, "Accept:"))
      std::erase_if(lines, [&](const std::string& ours) { return ascii::starts_with(ours, name); });
    if (!has_header(lines, name)) lines.push_back(line);
  }
}

void add_page_cookies(const ResourceRequest& request, std::string& header) {
  const std::string ours = "; " + header;
  for (std::string_view rest = request.cookies; !rest.empty();) {
    const std::string_view pair = ascii::trim(ascii::take_until(rest, ';'));
    const bool is_known = ours.find("; " + std::string(pair.substr(0, pair.find('='))) + '=') != ascii::npos;
    if (!is_known && header.size() + pair.size() < CookieJar::longest_header)
      header.append(header.empty() ? "" : "; ").append(pair);
  }
}

std::string referer_for(const FetchOptions& options, const Lease& lease) {
  const UrlView url(lease.url);
  if (lease.via.empty() || has_header(options.headers, "Referer:") ||
      (has_header(options.seed_headers, "Referer:") && options.has_seed_at(url))) {
    return {};
  }
  return referrer_under(lease.trap_state.referrer_policy, UrlView(lease.via), url);
}

std::string request_head(const FetchOptions& options, const Lease& lease) {
  const UrlView url(lease.url);
  std::string head = "GET " + std::string(url.target()) + " HTTP/1.1\r\n";
  if (!has_header(options.headers, "Host:")) head.append("Host: ").append(url.authority()).append("\r\n");
  for (const std::string& line : public_headers(options, lease.validators)) {
    if (!line.ends_with(':')) head.append(line).append("\r\n");
  }
  if (const std::string referer = referer_for(options, lease); !referer.empty())
    head.append("Referer: ").append(referer).append("\r\n");
  return head + "\r\n";
}

void withhold_cookies(const FetchOptions& options, std::string& head) {
  if (options.credentials.empty() && options.seed_headers.empty() && options.cookie_lines.empty()) return;
  std::string kept;
  bool in_cookie = false;
  for (std::string_view rest = head; !rest.empty();) {
    const std::string_view line = ascii::take_until(rest, '\n');
    if (in_cookie && (line.starts_with(' ') || line.starts_with('\t'))) continue;  // a folded line
    in_cookie = ascii::starts_with(line, "set-cookie");
    kept.append(in_cookie ? "X-Crawler-Set-Cookie: withheld\r" : line) += '\n';
  }
  head = std::move(kept);
}

std::string basic_credentials(std::string_view user, std::string_view password) {
  return "Basic " + to_base64(std::string(user) + ':' + std::string(password));
}

std::string proxy_for(const Proxies& proxies, UrlView url) {
  const std::string& proxy = url.secure() ? proxies.https : proxies.http;
  return proxy.empty() || is_excepted(proxies.exceptions, url.name()) ? std::string() : proxy;
}

}  // namespace seine
