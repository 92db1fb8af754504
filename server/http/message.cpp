#include "server/http/message.hpp"

#include <boost/json/serialize.hpp>
#include <boost/url/url.hpp>

#include "base/quantities.hpp"
#include "storage/store.hpp"

namespace seine {

std::optional<std::string> HttpRequest::parameter(std::string_view name) const {
  // Clients send "|", "[" and a lone "%" as they are, which Boost.URL's parser refuses. Its setters escape
  // them.
  boost::urls::url target;
  if (const auto escaped = boost::urls::make_pct_string_view(query)) {
    target.set_encoded_query(*escaped);
  } else {
    target.set_query(query);
  }
  const auto parameters = target.params();
  const auto found = parameters.find(name);
  return found == parameters.end() ? std::nullopt : std::optional((*found).value);
}

HttpReply error_reply(int status, std::string_view why) {
  const std::string text = printable(why);
  return {.body = "{\"error\":" + boost::json::serialize(boost::json::string_view(text)) + '}',
          .status = status};
}

HttpReply reply_of(const Route& route, const HttpRequest& request) {
  try {
    return route.answer(request);
  } catch (const HttpError& error) {
    return error_reply(error.status, error.what());
  } catch (const StoreUnavailable& error) {
    return error_reply(503, error.what());
  } catch (const std::exception& error) {
    return error_reply(500, error.what());
  }
}

}  // namespace seine
