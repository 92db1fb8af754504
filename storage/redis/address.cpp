#include "storage/redis/address.hpp"

#include <array>
#include <boost/url/encode.hpp>
#include <boost/url/grammar/ci_string.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/url_view.hpp>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "base/parse_number.hpp"

namespace seine {

namespace urls = boost::urls;

namespace {

constexpr std::array<std::pair<std::string_view, std::string RedisAddress::*>, 3> tls_files = {{
    {"ssl_ca_certs", &RedisAddress::ca_file},
    {"ssl_certfile", &RedisAddress::certificate_file},
    {"ssl_keyfile", &RedisAddress::key_file},
}};

}  // namespace

std::string RedisServer::text() const {
  return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' + std::to_string(port);
}

RedisAddress RedisAddress::parse(std::string_view url) {
  const auto parsed = urls::parse_absolute_uri(url);
  const auto has_scheme = [&](const char* scheme) {
    return parsed && urls::grammar::ci_is_equal(parsed->scheme(), std::string_view(scheme));
  };
  const bool tls = has_scheme("rediss");
  if ((!tls && !has_scheme("redis")) || parsed->host().empty() || (parsed->has_query() && !tls) ||
      !(parsed->encoded_path().empty() || parsed->is_path_absolute()) ||
      (parsed->has_port() && parsed->port_number() == 0)) {
    throw std::invalid_argument(
        "expected redis://HOST:PORT or redis://USER:PASSWORD@HOST:PORT/DATABASE, or the same with rediss:// "
        "for TLS. Percent-encode any special characters in the password");
  }
  RedisAddress address{{parsed->host_address()}, parsed->user(), parsed->password()};
  if (parsed->has_port()) address.server.port = parsed->port_number();
  if (const std::string path = parsed->path(); path.size() > 1) {
    const auto database = parse_number<std::uint32_t>(path.substr(1));
    if (!database) throw std::invalid_argument("the path must be a database number");
    address.database = *database;
  }
  address.tls = tls;
  for (const auto& parameter : parsed->params()) {
    const auto* file =
        std::ranges::find_if(tls_files, [&](const auto& known) { return known.first == parameter.key; });
    if (file == tls_files.end() || parameter.value.empty())
      throw std::invalid_argument(
          "the query can only name files, as ssl_ca_certs, ssl_certfile and ssl_keyfile");
    // The URL is saved, and may be used from another directory.
    address.*file->second = std::filesystem::absolute(parameter.value);
  }
  return address;
}

std::string RedisAddress::url() const {
  std::string text = (tls ? "rediss://" : "redis://") +
                     (user.empty() ? "" : urls::encode(user, urls::unreserved_chars) + '@') + server.text() +
                     (database == 0 ? "" : '/' + std::to_string(database));
  char separator = '?';
  for (const auto& [name, file] : tls_files) {
    if (!(this->*file).empty())
      text += std::exchange(separator, '&') + std::string(name) + '=' +
              urls::encode(this->*file, urls::unreserved_chars + '/');
  }
  return text;
}

}  // namespace seine
