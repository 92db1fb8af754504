// Between URLFrontier's messages and the frontier's own types.
#pragma once

#include "frontier/scheduler/client_queues.hpp"
#include "urlfrontier.pb.h"

namespace seine {

inline const std::string& crawl_id(const std::string& sent) {
  static const std::string usual = "DEFAULT";
  return sent.empty() ? usual : sent;
}

// Later times count as this one, which is in the year 128,000.
inline Time time_of(std::uint64_t seconds) {
  constexpr std::uint64_t latest = 4'000'000'000'000;
  return Time(std::chrono::seconds(std::min(seconds, latest)));
}

inline std::uint64_t seconds_of(Time time) { return time.time_since_epoch() / std::chrono::seconds(1); }

// Takes the texts out of the message. Its metadata is kept as a URLInfo that has nothing else.
inline ClientUrl take_url(urlfrontier::URLInfo& info) {
  ClientUrl url{std::move(*info.mutable_url()), std::move(*info.mutable_key())};
  if (info.metadata_size() > 0) {
    info.clear_url();
    info.clear_key();
    info.clear_crawlid();
    url.metadata = info.SerializeAsString();
  }
  return url;
}

inline void fill(urlfrontier::URLInfo& info, ClientUrl url, const std::string& crawl) {
  if (!info.ParseFromString(url.metadata))
    throw std::runtime_error("the stored metadata of a URL is damaged");
  info.set_url(std::move(url.url));
  info.set_key(std::move(url.key));
  info.set_crawlid(crawl);
}

inline void fill(urlfrontier::URLItem& item, ClientUrl url, const std::string& crawl) {
  item.set_creation_date(seconds_of(url.created));
  item.mutable_known()->set_refetchable_from_date(seconds_of(url.due));
  fill(*item.mutable_known()->mutable_info(), std::move(url), crawl);
}

}  // namespace seine
