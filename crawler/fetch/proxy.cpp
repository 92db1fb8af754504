#include "crawler/fetch/proxy.hpp"

#include <memory>

#include "base/ascii.hpp"
#include "crawler/fetch/curl_results.hpp"
#include "crawler/fetch/request.hpp"

namespace seine {
namespace {

bool is_socks(std::string_view proxy) {
  return ascii::starts_with(proxy, "socks") && proxy.find("://") != ascii::npos;
}

std::string part_of(CURLU* url, CURLUPart which) {
  char* text = nullptr;
  curl_url_get(url, which, &text, CURLU_URLDECODE);
  const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
  return text != nullptr ? text : "";
}

ProxyFault fault_of_socks(long error, std::string_view proxy) {
  switch (error) {
    case CURLPX_BAD_VERSION:
    case CURLPX_GSSAPI:
    case CURLPX_GSSAPI_PERMSG:
    case CURLPX_GSSAPI_PROTECTION:
    case CURLPX_IDENTD:
    case CURLPX_IDENTD_DIFFER:
    case CURLPX_LONG_PASSWD:
    case CURLPX_LONG_USER:
    case CURLPX_NO_AUTH:
    case CURLPX_UNKNOWN_MODE:
    case CURLPX_USER_REJECTED:
      return ProxyFault::lasting;
    case CURLPX_SEND_CONNECT:
    case CURLPX_RECV_CONNECT:
    case CURLPX_SEND_AUTH:
    case CURLPX_RECV_AUTH:
      // Version 5 has not named the site yet.
      return ascii::starts_with(proxy, "socks5") ? ProxyFault::unreachable : ProxyFault::none;
    default:
      return ProxyFault::none;
  }
}

}  // namespace

bool takes_addresses(std::string_view proxy) {
  return ascii::starts_with(proxy, "socks4://") || ascii::starts_with(proxy, "socks5://");
}

bool forwards(std::string_view proxy, UrlView url) {
  return !proxy.empty() && !url.secure() && !is_socks(proxy);
}

std::string proxy_authorization(const std::string& proxy) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  curl_url_set(url.get(), CURLUPART_URL, proxy.c_str(), CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME);
  const std::string user = part_of(url.get(), CURLUPART_USER);
  const std::string password = part_of(url.get(), CURLUPART_PASSWORD);
  return user.empty() && password.empty() ? "" : "Proxy-Authorization: " + basic_credentials(user, password);
}

std::string proxy_name(std::string_view proxy) {
  if (const std::size_t end = proxy.find("://"); end != ascii::npos) proxy.remove_prefix(end + 3);
  proxy.remove_prefix(proxy.rfind('@') + 1);
  return std::string(ascii::take_until(proxy, '/'));
}

ProxyFault proxy_fault_of(CURLcode code, CURL* easy, std::string_view proxy, UrlView url, bool connected) {
  const long tunnel = info_of<long>(easy, CURLINFO_HTTP_CONNECTCODE);
  if (tunnel != 0) return asks_for_password(tunnel) ? ProxyFault::lasting : ProxyFault::none;
  // Before there is a tunnel, any TLS is the proxy's.
  const bool own_tls = ascii::starts_with(proxy, "https://");
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
      return ProxyFault::unreachable;
    case CURLE_OPERATION_TIMEDOUT: {
      // A proxy that has been told of the site may be waiting for it.
      const bool told = info_of<curl_off_t>(easy, CURLINFO_PRETRANSFER_TIME_T) != 0;
      return !connected || (!told && forwards(proxy, url)) ? ProxyFault::unreachable : ProxyFault::none;
    }
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return own_tls ? ProxyFault::lasting : ProxyFault::none;
    case CURLE_SSL_CONNECT_ERROR:
      return own_tls ? ProxyFault::unreachable : ProxyFault::none;
    case CURLE_PROXY:
      return fault_of_socks(info_of<long>(easy, CURLINFO_PROXY_ERROR), proxy);
    default:
      return ProxyFault::none;
  }
}

}  // namespace seine
