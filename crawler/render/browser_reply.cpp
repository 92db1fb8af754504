#include "crawler/render/browser_reply.hpp"

#include <spdlog/fmt/fmt.h>

#include <boost/json/serialize.hpp>

#include "crawler/parse/base64.hpp"
#include "crawler/parse/html/names.hpp"
#include "crawler/parse/http_head.hpp"
#include "frontier/model/fault_policy.hpp"

namespace seine::render {
namespace {

// They are no longer true of the body, are ours to decide, or would move the page to another process.
constexpr html::NameTable<bool> withheld_headers{
    "age alt-svc cache-control clear-site-data connection content-disposition content-encoding "
    "content-length "
    "critical-ch cross-origin-embedder-policy cross-origin-opener-policy document-isolation-policy expires "
    "origin-agent-cluster pragma strict-transport-security transfer-encoding vary",
    true};

// With this the browser itself refuses forms, dialogs, new windows and downloads, in all frames.
constexpr std::string_view sandbox_header =
    "Content-Security-Policy: sandbox allow-scripts allow-same-origin";

}  // namespace

BrowserReply::BrowserReply(const Resource& resource, ResourceKind kind)
    : status(resource.status),
      fault(resource.fault),
      elapsed(resource.elapsed),
      body(to_base64(resource.body)) {
  if (fault != Fault::none) return;
  // These often depend on the visitor's cookies, or hand out new ones.
  const bool sets_cookie = !field_of(resource.head, "Set-Cookie").empty();
  const bool is_for_now =
      passing_fault() != Fault::none || status == 401 || status == 403 || (status / 100 == 3 && sets_cookie);
  const bool is_no_store =
      ascii::lower(field_of(resource.head, "Cache-Control")).find("no-store") != ascii::npos;
  const bool is_personal = sets_cookie || is_no_store || status == 302 || status == 303 || status == 307;
  may_be_kept = !is_for_now && (kind == ResourceKind::file || !is_personal);

  headers =
      may_be_kept && kind == ResourceKind::file ? "Cache-Control: max-age=86400" : "Cache-Control: no-store";
  headers += '\0';
  if (kind == ResourceKind::document) headers.append(sandbox_header) += '\0';
  for (const std::string& line : last_head(resource.head)) {
    const auto [name, value] = split_field(line);
    const bool has_line_break = value.find_first_of(std::string_view("\0\r\n", 3)) != ascii::npos;
    if (!is_token(name) || withheld_headers[name] || has_line_break) continue;
    (ascii::same(name, "Set-Cookie") ? cookie_headers : headers).append(name).append(": ").append(value) +=
        '\0';
  }
}

Fault BrowserReply::passing_fault() const {
  if (fault == Fault::none) return fault_of_status(status);
  const FaultPolicy& policy = policy_for(fault);
  return policy.most_retries > 0 || policy.retry == Retry::for_free ? fault : Fault::none;
}

std::string BrowserReply::parameters(std::string_view request_id, bool with_cookies) const {
  return fmt::format(R"({{"requestId":{},"responseCode":{},"responsePhrase":"-",)"
                     R"("binaryResponseHeaders":"{}","body":"{}"}})",
                     boost::json::serialize(request_id), status,
                     to_base64(with_cookies ? headers + cookie_headers : headers), body);
}

}  // namespace seine::render
