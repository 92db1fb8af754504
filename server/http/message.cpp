#include "server/http/message.hpp"

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "base/quantities.hpp"
#include "frontier/url/percent.hpp"

namespace seine {

std::optional<std::string> HttpRequest::parameter(std::string_view name) const {
  for (std::string_view rest = query; !rest.empty();) {
    std::string_view pair = ascii::take_until(rest, '&');
    if (ascii::take_until(pair, '=') != name) continue;
    std::string value(pair);
    std::replace(value.begin(), value.end(), '+', ' ');
    return percent::decode(value);
  }
  return {};
}

HttpReply error_reply(int status, std::string_view why) {
  const std::string text = printable(why);
  return {.body = "{\"error\":" + boost::json::serialize(boost::json::string_view(text)) + '}',
          .status = status};
}

}  // namespace seine
