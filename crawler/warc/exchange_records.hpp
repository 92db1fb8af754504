#pragma once

#include <optional>
#include <string>

#include "crawler/warc/cdxj.hpp"
#include "crawler/warc/exchange.hpp"
#include "crawler/warc/warc_record.hpp"

namespace seine {

struct StoredHead {
  // A head of HTTP/1 that is true of the stored body. A field that is not keeps its value under a name that
  // begins with "X-Crawler-".
  std::string text;
  // For WARC-Protocol: "http/1.1", "h2". Empty if the head did not say.
  std::string_view protocol;
};

StoredHead stored_response_head(const Exchange& exchange);

// A stored response that a revisit can refer to.
struct Original {
  ArchiveLocation location;
  WarcRecord record;  // without its body
  std::string head;   // of the answer that led here, which may itself be a revisit of this one
};

// An exchange as it goes into a file.
struct ExchangeRecords {
  // The gzip members of any snapshot, of the request, and from `response_start` on, of the response or
  // revisit. That comes last, so that a crash cannot leave it without the rest.
  std::string members;
  std::size_t response_start = 0;
  IndexEntry entry;
};

// With an `original`, the response becomes a revisit of it. `payload_digest` is that of the exchange's body.
ExchangeRecords records_of(const Exchange& exchange, const std::string& payload_digest,
                           const std::optional<Original>& original);

}  // namespace seine
