// The three verbs as outside clients have them, whether they link the library or speak HTTP. It checks what
// they give, keeps nothing about them, and returns from a change once it is durable.
#pragma once

#include <seine/frontier.hpp>

#include "frontier/service/dispatcher.hpp"

namespace seine {

// Any thread may call it. Frontier's header has the verbs' meaning.
class LeaseService {
 public:
  static constexpr Frontier::Duration longest_lease = std::chrono::hours(24);

  explicit LeaseService(Dispatcher&);

  std::vector<Verdict> offer(std::span<const Frontier::Url>);

  // It gives no more once their URLs and metadata come to `most_bytes`.
  Frontier::Leases lease(std::size_t most, Frontier::Duration lifetime, std::size_t most_bytes = SIZE_MAX);
  std::vector<Frontier::Receipt> complete(std::span<const Frontier::Result>);
  // Says of each whether it was still out.
  std::vector<bool> extend(std::span<const std::string> tokens, Frontier::Duration lifetime);

 private:
  // Nothing if it names no lease of this frontier.
  std::optional<std::uint64_t> id_in(std::string_view token) const;

  Dispatcher& dispatcher_;
  // Begins each token, so that no token of another run or another crawl names a lease here. The servers of a
  // cluster share it, since their ids never repeat.
  const std::string run_;
};

// What a frontier needs whose fetching is done by others.
void set_for_outside_clients(FrontierOptions&);

// URLs as `offer` takes them. One whose metadata is past a limit has no text, so the statistics count it as
// invalid.
struct SeedsWithMetadata {
  // Borrows the texts.
  explicit SeedsWithMetadata(std::span<const Frontier::Url>);

  std::vector<std::string_view> texts;
  std::vector<UrlMetadata> metadata;
};

// What is wrong with it, in words; null if nothing is.
const char* flaw_of(const Frontier::Url&);
const char* flaw_of(const Frontier::Result&);

// The error that has this name in the statistics. Nothing for any other text.
std::optional<Frontier::Error> error_named(std::string_view name);

}  // namespace seine
