#include "storage/summary.hpp"

#include "storage/codec.hpp"

namespace seine {

Summary decode_summary(std::string_view bytes) {
  std::uint32_t version = 0;
  Decoder decoder(bytes);
  decoder(version);
  if (version > crawl_format_version) {
    throw std::runtime_error("this crawl folder has format " + std::to_string(version) +
                             ", and this seine reads up to " + std::to_string(crawl_format_version) +
                             ": use a newer release");
  }
  return decode<Summary>(bytes);
}

std::optional<Summary> read_summary(const Store& store) {
  const auto bytes = store.summary();
  return bytes ? std::optional(decode_summary(*bytes)) : std::nullopt;
}

}  // namespace seine
