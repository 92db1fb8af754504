#include "crawler/fetch/body.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace seine {
namespace {

constexpr std::size_t least_write = 4096;

[[noreturn]] void fail(std::error_code error) {
  throw std::system_error(error, "cannot hold a large body in a temporary file");
}

// Not O_TMPFILE, which network file systems lack.
File nameless_file(const std::filesystem::path& folder) {
  std::string name = folder / "body-XXXXXX";
  File file(::mkstemp(name.data()));
  if (!file.is_open()) fail({errno, std::generic_category()});
  ::unlink(name.c_str());
  return file;
}

}  // namespace

void Body::expect(std::size_t size) { memory_.reserve(std::min(size, most_in_memory)); }

void Body::append(std::string_view bytes, const std::filesystem::path& folder) {
  if (file_.is_open() ? memory_.size() + bytes.size() < least_write
                      : size_ + bytes.size() <= most_in_memory) {
    memory_ += bytes;
  } else {
    if (!file_.is_open()) file_ = nameless_file(folder);
    write_out(bytes);
  }
  size_ += bytes.size();
}

void Body::finish() {
  if (!file_.is_open()) return;
  write_out({});
  mapping_ = std::exchange(file_, {}).map();
}

void Body::write_out(std::string_view more) try {
  file_.write(size_ - memory_.size(), memory_);
  file_.write(size_, more);
  std::string().swap(memory_);
} catch (const std::system_error& error) {
  fail(error.code());
}

}  // namespace seine
