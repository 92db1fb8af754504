#pragma once

#include <curl/curl.h>

#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "crawler/fetch/connections.hpp"
#include "crawler/fetch/cookie_jars.hpp"
#include "crawler/fetch/fetch_options.hpp"
#include "crawler/fetch/lenient_exchange.hpp"
#include "crawler/fetch/proxy.hpp"
#include "crawler/fetch/response.hpp"
#include "crawler/parse/http_head.hpp"

namespace seine {

enum class Protocol : std::uint8_t {
  any,      // HTTP/2 where an https server offers it
  http1,    // HTTP/1.1
  lenient,  // the same, through a LenientExchange
};

// How one request is made.
struct Route {
  std::string proxy;       // empty for none
  bool by_address = true;  // it goes to the address in the visit's outcome, and no name is looked up
  Protocol protocol = Protocol::any;
};

// What a body needs of the disk, as far as that is known.
struct RoomNeeded {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
};

// One libcurl handle, used for one request after another, each under the limits on size and time.
class Transfer {
 public:
  static constexpr std::size_t max_head_bytes = 128 << 10;

  // A visit with its response, and what only the fetcher needs to know of it.
  struct Ended {
    std::shared_ptr<Visit> visit;
    Route route;
    ProxyFault proxy_fault = ProxyFault::none;
    std::optional<RoomNeeded> lacks_room;  // it is deferred for that
    bool stray_lines = false;              // the head has a line that is no field
  };

  Transfer(const FetchOptions&, Connections&);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  CURL* handle() const { return easy_.get(); }

  void begin(std::shared_ptr<Visit>, Route);
  // For a lenient request, once libcurl has made its connection.
  void begin_exchange();
  // Call before libcurl reads. If a head is waiting that it would refuse, this begins an exchange on the same
  // connection and returns true. libcurl must then leave the handle alone.
  bool take_over_if_needed();
  // Completes the visit's response, once libcurl is done with the handle. Throws if the disk failed.
  Ended end(CURLcode);

  bool is_lenient() const { return route_.protocol == Protocol::lenient; }
  // Null unless one is under way.
  LenientExchange* exchange() { return exchange_ ? &*exchange_ : nullptr; }
  // Whether a transfer is under way that must stop if this node loses the URL's partition.
  bool has_ownership() const {
    return visit_ && visit_->lease.ownership && visit_->lease.ownership->may_end();
  }
  // False, and the outcome is set, if it must not go on.
  bool is_owned();

 private:
  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  void set_headers();
  void note_connection(const char* address, int port, int own_port);
  LenientParser lenient_parser();
  LenientExchange::Limits time_left() const;
  CookieOrigin cookie_origin() const { return CookieOrigin(UrlView(visit_->lease.url), host_); }
  bool take_head(std::string_view line);
  bool end_head(int status);
  bool take_body(std::string_view bytes);
  bool begin_body();
  bool claim_room();
  bool abort(Fault, std::string detail);
  bool ended_by_closing() const;
  void note_failure(CURLcode, Ended&);

  const FetchOptions& options_;
  Connections& connections_;
  List headers_{nullptr, curl_slist_free_all};
  bool has_usual_headers_ = false;  // which serve one request after another
  std::string host_;                // the values of the user's Host and Cookie headers among them
  std::string given_cookies_;
  List address_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};

  std::shared_ptr<Visit> visit_;
  Route route_;
  std::string cookies_;
  std::string referer_;
  std::optional<LenientExchange> exchange_;
  struct Progress {
    int made_socket = -1;
    int unchecked_socket = -1;  // carries the request without TLS, and none of the reply has been seen
    bool just_sent = false;
    std::shared_ptr<bool> proxy_connected;
    std::size_t head_bytes = 0;  // of interim heads and trailers too
    bool head_complete = false;
    bool stray_lines = false;
    Framing framing;
    bool body_begun = false;
    bool keep_body = false;
    std::uint64_t body_limit = 0;
    bool body_complete = false;  // and libcurl is stopped, since it does not know that
    std::optional<RoomNeeded> lacks_room;
  } progress_;
  std::exception_ptr failure_;  // none may pass through libcurl
};

}  // namespace seine
