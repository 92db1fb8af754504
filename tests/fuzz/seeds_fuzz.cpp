#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "base/usage_error.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "frontier/url/route.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace seine;
  static const int file = ::memfd_create("seeds", 0);
  if (::ftruncate(file, 0) != 0 || ::pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();

  try {
    SeedReader reader("/proc/self/fd/" + std::to_string(file));
    std::uint64_t last_line = 0;
    SeedRow row;
    for (RawSeedRow raw; reader.next(raw);) {
      if (raw.line <= last_line) std::abort();
      last_line = raw.line;
      if (reader.parse(raw, row) &&
          (row.refusal.empty() ? canonical_url_with_route(row.url) != row.url : !row.url.empty()))
        std::abort();
    }
  } catch (const UsageError&) {
    return 0;  // a refusal is a sound answer
  }
  return 0;
}
