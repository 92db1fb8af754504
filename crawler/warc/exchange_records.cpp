#include "crawler/warc/exchange_records.hpp"

#include <boost/json/serialize.hpp>

#include "base/ascii.hpp"
#include "crawler/parse/http_head.hpp"
#include "frontier/stats/rendering_json.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {
namespace {

std::string_view protocol_of(std::string_view status_line) {
  if (status_line.starts_with("HTTP/1.0 ")) return "http/1.0";
  if (status_line.starts_with("HTTP/1.1 ")) return "http/1.1";
  if (status_line.starts_with("HTTP/2")) return "h2";
  if (status_line.starts_with("HTTP/3")) return "h3";
  return {};
}

// Ends with exactly one blank line.
std::string stored_request_head(const Exchange& exchange) {
  const std::string_view head = exchange.request_head;
  return std::string(head.substr(0, head.find_last_not_of("\r\n") + 1)) + "\r\n\r\n";
}

// Replay tools answer with the head of a revisit, and pywb takes any 3xx for a redirect without a body. So a
// 304 is stored under the head of the answer that it confirms, with its own lines renamed.
std::string confirmed_head(std::string_view earlier, std::string_view not_modified) {
  if (earlier.empty()) return {};
  std::string head(earlier.substr(0, earlier.size() - 2));
  head.append("X-Crawler-304: ").append(ascii::take_until(not_modified, '\n')) += '\n';
  while (not_modified.size() > 2)
    head.append("X-Crawler-304-").append(ascii::take_until(not_modified, '\n')) += '\n';
  return head + "\r\n";
}

}  // namespace

StoredHead stored_response_head(const Exchange& exchange) {
  const std::vector<std::string> lines = last_head(exchange.response_head);
  StoredHead head;
  if (!lines.empty()) head.protocol = protocol_of(lines.front());
  head.text = head.protocol.starts_with("http/1") ? lines.front()
                                                  : "HTTP/1.1 " + std::to_string(exchange.status) + ' ';
  head.text += "\r\n";

  const std::string length = std::to_string(exchange.body.size());
  bool length_stated = false;
  bool renamed = false;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const auto [name, value] = split_field(lines[i]);
    if (!is_token(name)) {
      head.text.append("X-Crawler-Invalid-Line: ").append(lines[i]).append("\r\n");
      continue;
    }
    bool untrue = ascii::same(name, "Transfer-Encoding");
    if (has_body(exchange.status) && ascii::same(name, "Content-Length")) {
      untrue = length_stated || value != length;
      length_stated = length_stated || !untrue;
    }
    renamed = renamed || untrue;
    head.text.append(untrue ? "X-Crawler-" : "").append(lines[i]).append("\r\n");
  }
  if (has_body(exchange.status) && renamed && !length_stated)
    head.text += "Content-Length: " + length + "\r\n";
  head.text += "\r\n";
  return head;
}

ExchangeRecords records_of(const Exchange& exchange, const std::string& payload_digest,
                           const std::optional<Original>& original) {
  const std::string id = new_record_id();
  const std::string date = warc_date(exchange.time);
  const StoredHead head = stored_response_head(exchange);
  const UrlView url(exchange.url);
  const auto begin_record = [&](std::string_view type, std::string_view record_id) {
    RecordBuilder record(type, record_id, date);
    record.field("WARC-Target-URI", url.without_route()).field("WARC-IP-Address", exchange.address);
    record.field("WARC-Protocol", head.protocol);
    return record;
  };

  ExchangeRecords records;
  std::vector<std::pair<std::string_view, std::size_t>> parts;  // the field that leads to each, and its start
  const auto add_part = [&](std::string_view field, std::string_view urn, std::string_view type,
                            std::string_view bytes) {
    if (bytes.empty()) return;
    parts.emplace_back(field, records.members.size());
    RecordBuilder("resource", new_record_id(), date)
        .field("WARC-Target-URI", std::string(urn).append(exchange.url))
        .field("WARC-Concurrent-To", id)
        .field("WARC-Payload-Digest", warc_digest(bytes))
        .append_to(records.members, type, {}, bytes);
  };
  if (const Snapshot* snapshot = exchange.snapshot) {
    add_part(screenshot_distance_field, "urn:screenshot:", "image/png", snapshot->screenshot);
    add_part(dom_distance_field, "urn:dom:", snapshot->content_type, snapshot->dom);
  }
  begin_record("request", new_record_id())
      .field("WARC-Concurrent-To", id)
      .append_to(records.members, "application/http; msgtype=request", stored_request_head(exchange));
  records.response_start = records.members.size();

  const bool not_modified = exchange.status == 304 && (original || exchange.earlier_fetch);
  const bool revisit = not_modified || original;
  std::string digest = payload_digest;
  RecordBuilder response = begin_record(revisit ? "revisit" : "response", id);
  response.field(route_field, url.route()).field(requested_by_field, exchange.requested_by);
  if (exchange.rendering != nullptr && exchange.rendering->reason != RenderReason::none)
    response.field(rendering_field, boost::json::serialize(rendering_json(*exchange.rendering)));
  for (const auto& [field, start] : parts)
    response.field(field, std::to_string(records.response_start - start));
  if (revisit) response.field("WARC-Profile", not_modified ? not_modified_profile : same_payload_profile);
  if (original) {
    digest = original->record.field("WARC-Payload-Digest");
    response.field("WARC-Refers-To", original->record.field("WARC-Record-ID"))
        .field("WARC-Refers-To-Target-URI", original->record.field("WARC-Target-URI"))
        .field("WARC-Refers-To-Date", original->record.field("WARC-Date"))
        .original(original->location);
  } else if (not_modified && exchange.earlier_fetch) {
    digest.clear();
    response.field("WARC-Refers-To-Target-URI", url.without_route())
        .field("WARC-Refers-To-Date", warc_date(*exchange.earlier_fetch));
  }
  const std::string stored =
      not_modified ? confirmed_head(original ? original->head : "", head.text) : head.text;
  response.field("WARC-Payload-Digest", digest)
      .field("WARC-Truncated", name_of(exchange.truncation))
      .append_to(records.members, "application/http; msgtype=response", stored,
                 revisit ? std::string_view() : exchange.body);

  records.entry = IndexEntry(url.without_route(), date, stored, revisit, digest);
  return records;
}

}  // namespace seine
