// For the commands that read one page from standard input.
#pragma once

#include <array>
#include <cstdio>
#include <system_error>

#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {

// The canonical form of --base. Throws UsageError.
inline std::string page_address(const std::string& base) {
  std::optional<std::string> address = canonical_url(base);
  if (!address)
    refuse_flag("--base", base,
                "an http or https URL. Give the page's full URL, such as https://example.org/docs/");
  return std::move(*address);
}

// Stops a little past the limit, so that endless input ends too.
inline std::string read_page_input(std::size_t most_bytes) {
  std::string bytes;
  std::array<char, 1 << 16> buffer{};
  while (bytes.size() <= most_bytes && std::feof(stdin) == 0) {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), stdin);
    if (std::ferror(stdin) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot read the page");
    bytes.append(buffer.data(), count);
  }
  return bytes;
}

}  // namespace seine
