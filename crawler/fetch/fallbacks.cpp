#include "crawler/fetch/fallbacks.hpp"

namespace seine {
namespace {

constexpr std::size_t bytes_of_an_entry = 160;

// What libcurl says of a head that it will not read.
bool is_refusal(CURLcode code) {
  return code == CURLE_WEIRD_SERVER_REPLY || code == CURLE_BAD_CONTENT_ENCODING ||
         code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_BAD_FUNCTION_ARGUMENT;
}

}  // namespace

Protocol Fallbacks::protocol_for(UrlView url) {
  if (const ForUrl* known = urls_.find(url.text()); known != nullptr && known->lenient)
    return Protocol::lenient;
  const Protocol* known = origins_.find(url.origin());
  return known != nullptr ? *known : Protocol::any;
}

std::optional<RoomNeeded> Fallbacks::room_needed(std::string_view url) {
  const ForUrl* known = urls_.find(url);
  return known != nullptr ? known->room : std::nullopt;
}

bool Fallbacks::note(const Transfer::Ended& ended, CURLcode code) {
  const UrlView url(ended.visit->lease.url);
  const Outcome& outcome = ended.visit->response.outcome;
  const Protocol used = ended.route.protocol;
  const auto remember = [&]() -> ForUrl& {
    return urls_.put(url.text(), bytes_of_an_entry + url.text().size());
  };
  if (ended.lacks_room) remember().room = ended.lacks_room;
  // Such a line comes from the server's configuration, and so with most of its replies.
  if (ended.stray_lines) origins_[url.origin()] = Protocol::lenient;
  if (outcome.fault == Fault::deferred || outcome.fault == Fault::proxy) return false;

  if (used != Protocol::lenient && outcome.status == 0 && is_refusal(code)) {
    remember().lenient = true;
    return true;
  }
  if (used == Protocol::any && url.secure()) {
    const bool broken = code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM;
    // Some servers agree to HTTP/2 and then hang up, which looks like any lost connection.
    if (broken || outcome.fault == Fault::connection_lost) origins_[url.origin()] = Protocol::http1;
    if (broken) return true;
  } else if (used == Protocol::http1 &&
             (outcome.fault == Fault::connection_lost || outcome.fault == Fault::tls)) {
    origins_.erase(url.origin());  // HTTP/1.1 is no better
  }
  if (outcome.status != 0) urls_.erase(url.text());
  return false;
}

}  // namespace seine
