#include "storage/redis/address.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/grammar/ci_string.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/url_view.hpp>
#include <stdexcept>

#include "base/parse_number.hpp"

namespace seine {

namespace urls = boost::urls;

std::string RedisServer::text() const {
  return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' + std::to_string(port);
}

RedisAddress RedisAddress::parse(std::string_view url) {
  const auto parsed = urls::parse_absolute_uri(url);
  const auto has_scheme = [&](const char* scheme) {
    return parsed && urls::grammar::ci_is_equal(parsed->scheme(), std::string_view(scheme));
  };
  if (has_scheme("rediss"))
    throw std::invalid_argument(
        "TLS connections to Redis are not supported. Use a private network or a tunnel");
  if (!has_scheme("redis") || parsed->host().empty() || parsed->has_query() ||
      !(parsed->encoded_path().empty() || parsed->is_path_absolute()) ||
      (parsed->has_port() && parsed->port_number() == 0)) {
    throw std::invalid_argument(
        "expected redis://HOST:PORT or redis://USER:PASSWORD@HOST:PORT/DATABASE. Percent-encode any special "
        "characters in the password");
  }
  RedisAddress address{{parsed->host_address()}, parsed->user(), parsed->password()};
  if (parsed->has_port()) address.server.port = parsed->port_number();
  if (const std::string path = parsed->path(); path.size() > 1) {
    const auto database = parse_number<std::uint32_t>(path.substr(1));
    if (!database) throw std::invalid_argument("the path must be a database number");
    address.database = *database;
  }
  return address;
}

std::string RedisAddress::url() const {
  return "redis://" + (user.empty() ? "" : urls::encode(user, urls::unreserved_chars) + '@') + server.text() +
         (database == 0 ? "" : '/' + std::to_string(database));
}

}  // namespace seine
