// Also covers the content codings, through which a sitemap comes.
#include <cstdint>
#include <cstdlib>

#include "crawler/parse/coding/content_coding.hpp"
#include "crawler/parse/sitemap/sitemap.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace seine;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  LinkList links;
  const auto met_as = static_cast<MetAs>(size % 3);
  if (find_sitemap_links(input, links, met_as) == SitemapResult::not_a_sitemap && !links.empty())
    std::abort();
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (links[i].text.empty() || links[i].text.size() > max_sitemap_link_bytes) std::abort();
  }

  constexpr std::size_t limit = 100'000;
  constexpr std::string_view codings[] = {"gzip", "deflate", "zstd", "br", "gzip, zstd"};
  std::string body;
  decode_body(codings[size % std::size(codings)], input, limit, body);
  if (body.size() > limit) std::abort();
  return 0;
}
