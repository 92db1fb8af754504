#include "frontier/model/manifest.hpp"

#include "storage/codec.hpp"

namespace seine {

Manifest decode_manifest(std::string_view bytes) {
  std::uint32_t version = 0;
  Decoder decoder(bytes);
  decoder(version);
  constexpr std::uint32_t first_released_version = 3;
  if (version < first_released_version) {
    throw std::runtime_error("the crawl's data has format " + std::to_string(version) +
                             ", which no release of seine wrote. Start a new crawl in another directory.");
  }
  if (version > crawl_format_version) {
    throw std::runtime_error("the crawl's data has format " + std::to_string(version) +
                             ", and this seine reads formats up to " + std::to_string(crawl_format_version) +
                             ". To open it, use a newer release.");
  }
  return decode<Manifest>(bytes);
}

std::optional<Manifest> read_manifest(const Store& store) {
  const auto bytes = store.manifest();
  return bytes ? std::optional(decode_manifest(*bytes)) : std::nullopt;
}

}  // namespace seine
