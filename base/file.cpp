#include "base/file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace seine {

File::File(const std::filesystem::path& path, int flags)
    : name_(path), descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  check(is_open(), "open");
}

File& File::operator=(File&& other) noexcept {
  name_.swap(other.name_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (is_open()) ::close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status {};
  check(::fstat(descriptor_, &status) == 0, "examine");
  return static_cast<std::uint64_t>(status.st_size);
}

bool File::was_deleted() const {
  struct stat status {};
  check(::fstat(descriptor_, &status) == 0, "examine");
  return status.st_nlink == 0;
}

void File::read(std::uint64_t offset, void* into, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        ::pread(descriptor_, static_cast<char*>(into) + done, size - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) errno = ENODATA;
    check(count > 0, "read");
    done += static_cast<std::size_t>(count);
  }
}

void File::write(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    check(count >= 0, "write");
    offset += static_cast<std::uint64_t>(count);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::truncate(std::uint64_t length) const {
  check(::ftruncate(descriptor_, static_cast<off_t>(length)) == 0, "truncate");
}

void File::sync() const { check(::fdatasync(descriptor_) == 0, "sync"); }

File::Mapping File::map() const {
  const std::size_t length = size();
  if (length == 0) return {};
  void* start = ::mmap(nullptr, length, PROT_READ, MAP_SHARED, descriptor_, 0);
  check(start != MAP_FAILED, "read");
  return {{static_cast<const char*>(start), length}, {start, [length](void* at) { ::munmap(at, length); }}};
}

void File::check(bool succeeded, const char* action) const {
  if (succeeded) return;
  const int error = errno;
  throw std::system_error(error, std::generic_category(), std::string("cannot ") + action + " " + name_);
}

void sync_folder(const std::filesystem::path& folder) {
  const File opened(folder, O_RDONLY | O_DIRECTORY);
  if (::fsync(opened.descriptor()) == 0) return;
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot sync " + folder.string());
}

std::filesystem::path create_folders(const std::filesystem::path& folder) {
  std::filesystem::path whole = std::filesystem::absolute(folder);
  if (std::filesystem::exists(whole)) return whole;
  const std::filesystem::path parent = create_folders(whole.parent_path());
  std::filesystem::create_directory(whole);
  sync_folder(parent);
  return whole;
}

}  // namespace seine
