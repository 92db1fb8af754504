// Any bytes as a filter file: refused with BadFilterFile, or else a filter that works.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <seine/cuckoo.hpp>
#include <seine/static_filter.hpp>
#include <string>

#include "filters/src/format.hpp"

namespace {

using namespace seine;
using namespace seine::detail;

void require(bool holds) {
  if (!holds) std::abort();
}

// Makes the checksums right, as far as the bytes allow, so that changes reach the code behind them.
std::string resealed(std::string bytes) {
  FileLayout layout;
  if (bytes.size() < sizeof layout.header) return bytes;
  std::memcpy(static_cast<void*>(&layout.header), bytes.data(), sizeof layout.header);
  if (layout.header.tables == 0 || layout.header.tables >= bytes.size() / 64) return bytes;
  layout.records.resize(layout.header.tables);
  std::memcpy(static_cast<void*>(layout.records.data()), &bytes[64], 64 * layout.records.size());
  layout.header.checksum = layout.header_checksum();
  std::memcpy(bytes.data(), &layout.header, sizeof layout.header);
  if (layout.tables_bytes() > chunk_bytes) return bytes;

  bytes.resize(layout.checksums_offset());
  const std::uint64_t checksum =
      chunk_checksum(std::as_bytes(std::span(bytes).subspan(layout.tables_offset())), 0);
  return bytes.append(reinterpret_cast<const char*>(&checksum), 8);
}

void compare(const ReadOnlyFilter& loaded, const ReadOnlyFilter& opened) {
  require(loaded.error_rate() >= 0 && loaded.error_rate() <= 1);
  require(loaded.stats().keys == opened.stats().keys);
  for (int i = 90; i < 110; ++i)
    require(loaded.contains(std::to_string(i)) == opened.contains(std::to_string(i)));
}

void use(const std::string& path) {
  const ReadOnlyFilter opened = ReadOnlyFilter::open(path);
  if (opened.kind() == FilterKind::static_filter) return compare(StaticFilter::load(path), opened);
  Filter loaded = Filter::load(path);
  compare(loaded, opened);
  // A filter that is full may rightly grow by as much as its options say.
  if (loaded.stats().layers > 8 || loaded.options().capacity > 1000) return;
  for (int i = 90; i < 110; ++i) {
    loaded.insert(std::to_string(i));
    require(loaded.contains(std::to_string(i)));
  }
}

void try_file(const std::string& bytes) {
  static const int file = memfd_create("filter", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) >= 0);
  try {
    use("/proc/self/fd/" + std::to_string(file));
  } catch (const BadFilterFile&) {
  } catch (const FilterFull&) {
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  try_file(bytes);
  try_file(resealed(bytes));
  return 0;
}
