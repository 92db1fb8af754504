#include "app/crawl/access.hpp"

#include <curl/curl.h>
#include <openssl/x509_vfy.h>

#include <algorithm>

#include "app/crawl/cookie_file.hpp"
#include "app/exit.hpp"
#include "app/settings/header_flag.hpp"
#include "app/settings/proxy_variables.hpp"
#include "base/ascii.hpp"
#include "base/ip_address.hpp"
#include "base/quantities.hpp"
#include "crawler/fetch/request.hpp"
#include "crawler/fetch/resolver.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {
namespace {

// Checked here, because libcurl's own complaint would quote the password.
std::string checked_proxy(std::string proxy) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  const std::size_t end = proxy.find("://");
  const std::string scheme = end == std::string::npos ? "http" : ascii::lower(proxy.substr(0, end));
  constexpr std::array<std::string_view, 6> schemes = {"http",    "https",  "socks4",
                                                       "socks4a", "socks5", "socks5h"};
  if (!proxy.empty() && (std::count(schemes.begin(), schemes.end(), scheme) == 0 ||
                         curl_url_set(url.get(), CURLUPART_URL, proxy.c_str(),
                                      CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME) != CURLUE_OK)) {
    throw UsageError(
        "the proxy (from --proxy or the environment) is not a valid URL. Use a form such as http://host:3128 "
        "or socks5h://host:1080.");
  }
  return proxy;
}

Proxies proxies_from(const std::optional<std::string>& flag) {
  const Proxies variables = proxy_variables();
  return {checked_proxy(flag.value_or(variables.http)), checked_proxy(flag.value_or(variables.https)),
          variables.exceptions};
}

void add_resolve_entry(const std::string& entry, FetchOptions& options) {
  std::string_view rest = entry;
  if (rest.starts_with('+')) rest.remove_prefix(1);
  const std::string name(ascii::take_until(rest, ':'));
  const std::string port(ascii::take_until(rest, ':'));
  const auto url = canonical_url("http://" + (name == "*" ? "any" : name) + ':' + port);
  std::vector<std::string> addresses;
  bool valid = url && !port.empty() && !rest.empty();
  while (valid && !rest.empty()) {
    std::string address(ascii::take_until(rest, ','));
    valid = IpAddress::parse(address).has_value();
    std::erase_if(address, [](char c) { return c == '[' || c == ']'; });
    addresses.push_back(address);
  }
  if (!valid) refuse_flag("--resolve", entry, "of the form HOST:PORT:ADDRESS[,ADDRESS]");
  const UrlView view(*url);
  options.addresses[std::string(name == "*" ? "*" : view.name()) + ':' + std::to_string(view.port())] =
      addresses;
}

bool holds_certificates(const std::string& path) {
  const std::unique_ptr<X509_STORE, decltype(&X509_STORE_free)> store(X509_STORE_new(), X509_STORE_free);
  return store && X509_STORE_load_locations(store.get(), path.c_str(), nullptr) == 1;
}

}  // namespace

std::vector<std::string> apply_access(const AccessSettings& access, FetchOptions& options) {
  if (has_control_character(options.user_agent))
    throw UsageError("--user-agent must be a single line of text");
  if (!options.ca_file.empty() && !holds_certificates(options.ca_file)) {
    throw UsageError("--ca-file: cannot read a PEM certificate from " + printable(options.ca_file));
  }
  if (!options.dns_servers.empty() && !Resolver::takes_servers(options.dns_servers))
    refuse_flag("--dns-servers", options.dns_servers, "of the form ADDRESS[:PORT],...");
  options.proxies = proxies_from(access.proxy);
  for (const std::string& entry : access.resolve) add_resolve_entry(entry, options);
  if (!access.cookie_file.empty()) options.cookie_lines = read_cookie_file(access.cookie_file);

  Texts secret;
  const std::array by_reach = {&options.headers, &options.seed_headers,
                               &secret};  // in the order of HeaderReach
  for (const std::string& typed : access.headers) {
    const HeaderFlag header(typed);
    by_reach.at(static_cast<std::size_t>(header.reach()))->push_back(header.line());
  }
  if (!access.user.empty()) {
    if (access.user.find(':') == std::string::npos)
      throw UsageError("--user must have the form NAME:PASSWORD");
    std::string_view password = access.user;
    const std::string_view user = ascii::take_until(password, ':');
    secret.push_back(basic_authentication(user, password));
  }
  return secret;
}

Credentials credentials_for(UrlView url, std::vector<std::string> headers) {
  return {std::string(url.authority()), url.secure(), std::move(headers)};
}

std::string basic_authentication(std::string_view user, std::string_view password) {
  return "Authorization: " + basic_credentials(user, password);
}

}  // namespace seine
