#include "frontier/admission/blocklist/read_only_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace seine::blocklist {

ReadOnlyFile::ReadOnlyFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail(errno);
}

ReadOnlyFile::~ReadOnlyFile() { ::close(descriptor_); }

void ReadOnlyFile::read(std::uint64_t offset, void* into, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const ssize_t got =
        ::pread(descriptor_, static_cast<char*>(into) + done, size - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) fail(got == 0 ? ENODATA : errno);
    done += static_cast<std::size_t>(got);
  }
}

void ReadOnlyFile::fail(int error) const {
  throw std::system_error(error, std::generic_category(), "cannot read " + path_.string());
}

}  // namespace seine::blocklist
