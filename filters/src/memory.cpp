#include "memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <seine/filter.hpp>
#include <string>

#include "checks.hpp"

namespace seine::detail {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
// Rounding up to a page would add over 3% to a smaller table.
constexpr std::size_t least_mapped = 64 << 10;

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace

Memory Memory::zeroed(std::uint64_t bytes, std::uint64_t capacity) {
  if (bytes < least_mapped) {
    if (void* lines = std::aligned_alloc(64, round_up(bytes, 64)))
      return {static_cast<std::byte*>(std::memset(lines, 0, bytes)), 0};
  }
  const std::size_t size = round_up(bytes, static_cast<std::size_t>(sysconf(_SC_PAGESIZE)));
  const std::size_t slack = size >= huge_page ? huge_page : 0;
  void* mapped = mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    throw OutOfMemory("cannot allocate " + std::to_string(bytes) + " bytes for a capacity of " +
                      counted(capacity, "key"));
  }
  auto* start = static_cast<std::byte*>(mapped);
  if (slack == 0) return {start, size};

  // Every probe goes to a random place, so with small pages most of them miss the TLB as well as the cache.
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const std::size_t before = round_up(address, huge_page) - address;
  if (before > 0) munmap(start, before);
  munmap(start + before + size, slack - before);
#ifdef MADV_HUGEPAGE
  madvise(start + before, size, MADV_HUGEPAGE);
#endif
  return {start + before, size};
}

Memory Memory::of_file(int descriptor, std::uint64_t bytes) {
  void* mapped = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
  if (mapped == MAP_FAILED) return {};
  return {static_cast<std::byte*>(mapped), bytes};
}

Memory::~Memory() {
  if (size_ > 0) {
    munmap(data_, size_);
  } else {
    std::free(data_);
  }
}

void Memory::populate() const {
#ifdef MADV_POPULATE_WRITE
  if (size_ > 0) madvise(data_, size_, MADV_POPULATE_WRITE);
#endif
}

}  // namespace seine::detail
