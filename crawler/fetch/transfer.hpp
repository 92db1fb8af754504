#pragma once

#include <curl/curl.h>

#include <array>
#include <exception>
#include <memory>
#include <string>

#include "crawler/fetch/connections.hpp"
#include "crawler/fetch/cookie_jars.hpp"
#include "crawler/fetch/fetch_options.hpp"
#include "crawler/fetch/response.hpp"

namespace seine {

// One libcurl handle, used for one request after another, each under the limits on size and time.
class Transfer {
 public:
  static constexpr std::size_t max_head_bytes = 128 << 10;

  Transfer(const FetchOptions&, Connections&);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  CURL* handle() const { return easy_.get(); }

  // Without a `proxy`, it connects to the address in the visit's outcome. `jars` may be null.
  // `until_close` passes over the reply's Content-Length, and asks the server to close the connection.
  void begin(std::shared_ptr<Visit>, const std::string& proxy, CookieJars* jars, bool until_close);
  // Completes the visit's response, once libcurl is done with the handle. Throws if the disk failed.
  std::shared_ptr<Visit> end(CURLcode);

  // Whether a transfer is under way that depends on a permit.
  bool has_permit() const { return visit_ && visit_->lease.permit; }
  // False, and the outcome is set, if it must not go on.
  bool is_permitted();

 private:
  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  bool take_head(std::string_view line);
  bool take_body(std::string_view bytes);
  bool begin_body();
  bool abort(Fault, std::string detail);

  const FetchOptions& options_;
  Connections& connections_;
  std::shared_ptr<CookieJars::Jar> jar_;  // outlasts the handle
  List headers_{nullptr, curl_slist_free_all};
  bool has_usual_headers_ = false;  // which serve one request after another
  List route_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};

  std::shared_ptr<Visit> visit_;
  std::size_t head_bytes_ = 0;  // of interim heads and trailers too
  bool head_complete_ = false;
  bool body_begun_ = false;
  bool keep_body_ = false;
  std::uint64_t body_limit_ = 0;
  std::exception_ptr failure_;  // none may pass through libcurl
};

}  // namespace seine
