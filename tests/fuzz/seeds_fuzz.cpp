#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "base/usage_error.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "frontier/url/canonical.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace seine;
  static const int file = ::memfd_create("seeds", 0);
  if (::ftruncate(file, 0) != 0 || ::pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();

  std::uint64_t last_bad_line = 0;
  SeedHandlers handlers;
  handlers.seed = [](std::string_view url) {
    if (canonical_url(url) != url) std::abort();
  };
  handlers.bad_line = [&](std::uint64_t line, std::string_view, std::string_view why) {
    if (line <= last_bad_line || why.empty()) std::abort();
    last_bad_line = line;
  };
  try {
    read_seeds("/proc/self/fd/" + std::to_string(file), handlers);
  } catch (const UsageError&) {
    return 0;  // a refusal is a sound answer
  }
  return 0;
}
