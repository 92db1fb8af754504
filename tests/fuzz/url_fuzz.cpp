// The input is a link, then optionally a NUL and its base.
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "frontier/url/plain_url.hpp"
#include "tests/frontier/url/url_properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::string_view link = text.substr(0, text.rfind('\0'));
  const std::optional<std::string> base = seine::canonical_url(text.substr(link.size()));
  const seine::UrlView base_view(base ? std::string_view(*base) : "https://example.org/a/b?c");

  seine::url_credentials(link);
  if (seine::is_plainly_canonical(link) && seine::canonical_url(link) != link) std::abort();
  for (const seine::UrlView* against : {&base_view, static_cast<const seine::UrlView*>(nullptr)}) {
    const std::string_view broken = seine::testing::broken_url_promise(link, against);
    if (broken.empty()) continue;
    std::cerr << broken << '\n';
    std::abort();
  }
  return 0;
}
