// What passes between the HTTP server and the code that answers.
#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace seine {

struct HttpRequest {
  std::string method;  // HEAD arrives as GET
  std::string path;
  std::string query;  // as sent, without its "?"
  std::string body;
  // The headers that decide who may ask. Empty if not sent.
  std::string host;
  std::string origin;
  std::string fetch_site;
  std::string authorization;

  // Decoded as a form writes it.
  std::optional<std::string> parameter(std::string_view name) const;
};

struct HttpReply {
  std::string body;
  std::string_view type = "application/json";
  int status = 200;
  std::string allow;  // for a 405
};

// Thrown to refuse a request. The client gets {"error": what()}.
struct HttpError : std::runtime_error {
  HttpError(int with_status, const std::string& why) : std::runtime_error(why), status(with_status) {}
  int status;
};

HttpReply error_reply(int status, std::string_view why);

struct Route {
  std::string_view method;
  std::string_view path;
  // Runs on any of the server's workers, and may block.
  std::function<HttpReply(const HttpRequest&)> answer;
  // An open route tells nothing of the crawl, so it needs no token, and other sites may link to it.
  bool open = false;
};
// What the route answers, or the refusal that it throws.
HttpReply reply_of(const Route&, const HttpRequest&);

using Routes = std::vector<Route>;

}  // namespace seine
