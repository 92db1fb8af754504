#include "crawler/archiver.hpp"

#include "crawler/fetch/request.hpp"
#include "crawler/warc/body_codings.hpp"

namespace seine {
namespace {

Truncation truncation_of(Fault fault) {
  switch (fault) {
    case Fault::none:
      return Truncation::none;
    case Fault::too_large:
      return Truncation::length;
    case Fault::too_slow:
      return Truncation::time;
    case Fault::cut_body:
      return Truncation::disconnect;
    default:
      return Truncation::unspecified;
  }
}

void make_replayable(Response& response, std::uint64_t max_body) {
  if (response.outcome.fault != Fault::none) return;
  if (std::optional<DecodedReply> reply =
          decode_for_replay(response.head, response.content_encoding, response.body.bytes(), max_body)) {
    response.head = std::move(reply->head);
    response.body = Body(std::move(reply->body));
    response.content_encoding.clear();
  }
}

}  // namespace

void Archiver::process(Visit& visit, LinkList&) const {
  const Lease& lease = visit.lease;
  Response& response = visit.response;
  make_replayable(response, fetching_.max_body);
  const std::string request = request_head(fetching_, lease);
  withhold_cookies(fetching_, response.head);
  Exchange exchange{lease.url,
                    response.through_proxy ? std::string_view() : response.outcome.address,
                    request,
                    response.head,
                    response.body.bytes(),
                    response.start,
                    truncation_of(response.outcome.fault),
                    response.outcome.status};
  exchange.rendering = &response.outcome.rendering;
  exchange.snapshot = &response.snapshot;
  if (visit.resource) exchange.requested_by = visit.resource->page;
  if (exchange.status == 304 && lease.earlier_fetch != Time()) {
    exchange.earlier_fetch = lease.earlier_fetch;
    if (lease.earlier_place.stored && lease.earlier_place.node == node_)
      exchange.earlier_location = {lease.earlier_place.file, lease.earlier_place.offset};
  }
  const ArchiveLocation location = archive_.add(exchange);
  response.outcome.archive = {true, location.file, location.offset, node_};
}

}  // namespace seine
