#include "frontier/model/manifest.hpp"

#include "storage/codec.hpp"

namespace seine {

Manifest decode_manifest(std::string_view bytes) {
  std::uint32_t version = 0;
  Decoder decoder(bytes);
  decoder(version);
  if (version > crawl_format_version) {
    throw std::runtime_error("this crawl folder has format " + std::to_string(version) +
                             ", and this seine reads up to " + std::to_string(crawl_format_version) +
                             ": use a newer release");
  }
  return decode<Manifest>(bytes);
}

std::optional<Manifest> read_manifest(const Store& store) {
  const auto bytes = store.manifest();
  return bytes ? std::optional(decode_manifest(*bytes)) : std::nullopt;
}

}  // namespace seine
