#include "crawler/warc/exchange_records.hpp"

#include "base/ascii.hpp"
#include "crawler/parse/http_head.hpp"

namespace seine {
namespace {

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

ExchangeRecords records_of(const Exchange& exchange, const std::string& payload_digest,
                           const std::optional<Original>& original) {
  const std::string id = new_record_id();
  const std::string date = warc_date(exchange.time);
  const StoredHead head = stored_response_head(exchange);
  const auto begin_record = [&](std::string_view type, std::string_view record_id) {
    RecordBuilder record(type, record_id, date);
    record.field("WARC-Target-URI", exchange.url).field("WARC-IP-Address", exchange.address);
    record.field("WARC-Protocol", head.protocol);
    return record;
  };

  ExchangeRecords records;
  begin_record("request", new_record_id())
      .field("WARC-Concurrent-To", id)
      .append_to(records.members, "application/http; msgtype=request", stored_request_head(exchange));
  records.response_start = records.members.size();

  const bool not_modified = exchange.status == 304 && (original || exchange.earlier_fetch);
  const bool revisit = not_modified || original;
  std::string digest = payload_digest;
  RecordBuilder response = begin_record(revisit ? "revisit" : "response", id);
  if (revisit) response.field("WARC-Profile", not_modified ? not_modified_profile : same_payload_profile);
  if (original) {
    digest = original->record.field("WARC-Payload-Digest");
    response.field("WARC-Refers-To", original->record.field("WARC-Record-ID"))
        .field("WARC-Refers-To-Target-URI", original->record.field("WARC-Target-URI"))
        .field("WARC-Refers-To-Date", original->record.field("WARC-Date"))
        .original(original->location);
  } else if (not_modified && exchange.earlier_fetch) {
    digest.clear();
    response.field("WARC-Refers-To-Target-URI", exchange.url)
        .field("WARC-Refers-To-Date", warc_date(*exchange.earlier_fetch));
  }
  const std::string stored =
      not_modified ? confirmed_head(original ? original->head : "", head.text) : head.text;
  response.field("WARC-Payload-Digest", digest)
      .field("WARC-Truncated", name_of(exchange.truncation))
      .append_to(records.members, "application/http; msgtype=response", stored,
                 revisit ? std::string_view() : exchange.body);

  records.entry = IndexEntry(exchange.url, date, stored, revisit, digest);
  return records;
}

}  // namespace seine
