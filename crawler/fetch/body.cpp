#include "crawler/fetch/body.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace seine {
namespace {

[[noreturn]] void fail(int error = errno) {
  throw std::system_error(error, std::generic_category(), "cannot hold a large body on the crawl's disk");
}

}  // namespace

void Body::expect(std::size_t size) { memory_.reserve(std::min(size, most_in_memory)); }

void Body::append(std::string_view bytes, const std::filesystem::path& folder) {
  size_ += bytes.size();
  if (size_ <= most_in_memory) {
    memory_ += bytes;
    return;
  }
  if (!file_) {
    open_file(folder);
    write(memory_);
    std::string().swap(memory_);
  }
  write(bytes);
}

void Body::finish() {
  if (!file_) return;
  if (std::fflush(file_.get()) != 0) fail();
  void* start = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, ::fileno(file_.get()), 0);
  if (start == MAP_FAILED) fail();
  mapping_.reset(static_cast<char*>(start), [size = size_](char* mapped) { ::munmap(mapped, size); });
  file_.reset();
}

// Not O_TMPFILE, which network file systems lack.
void Body::open_file(const std::filesystem::path& folder) {
  std::string name = folder / "body-XXXXXX";
  const int descriptor = ::mkstemp(name.data());
  if (descriptor < 0) fail();
  ::unlink(name.c_str());
  file_.reset(::fdopen(descriptor, "w+b"));
  if (file_) return;
  ::close(descriptor);
  fail(ENOMEM);
}

void Body::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

}  // namespace seine
