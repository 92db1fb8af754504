#include "server/resp/log_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <optional>
#include <seine/hash.hpp>

#include "base/append_file.hpp"

namespace seine::resp {
namespace {

constexpr std::string_view mark = "SNFL";
constexpr std::size_t zeros_ahead = 512 << 10;

struct Frame {
  std::uint64_t checksum;  // of the rest of the frame, and the changes behind it
  std::array<char, 4> mark;
  std::uint32_t size;  // of the changes
  Batch batch;
  Batch synced;
};
static_assert(sizeof(Frame) == frame_bytes);

// A log can be as large as the filters, so a restart does not copy it into memory beside them.
class Mapping {
 public:
  explicit Mapping(const std::filesystem::path& path) : size_(std::filesystem::file_size(path)) {
    if (size_ == 0) return;
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    start_ = descriptor < 0 ? MAP_FAILED : ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor, 0);
    const int error = errno;
    if (descriptor >= 0) ::close(descriptor);
    if (start_ == MAP_FAILED)
      throw std::system_error(error, std::generic_category(), "cannot read " + path.string());
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (size_ > 0) ::munmap(start_, size_);
  }

  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

 private:
  const std::size_t size_;
  void* start_ = nullptr;
};

std::uint64_t checksum_of(std::string_view framed, std::uint64_t secret) {
  return hash_key(framed.substr(offsetof(Frame, mark)), secret).low;
}

std::optional<Frame> frame_at(std::string_view bytes, std::uint64_t secret) {
  Frame frame{};
  if (bytes.size() < sizeof frame) return {};
  std::memcpy(&frame, bytes.data(), sizeof frame);
  if (frame.size > bytes.size() - sizeof frame) return {};
  if (frame.checksum != checksum_of(bytes.substr(0, sizeof frame + frame.size), secret)) return {};
  return frame;
}

// A crash can keep any part of the last write, so a whole frame behind a broken one proves no damage. One
// that was written after the broken one was synced does.
bool shows_as_synced(std::string_view rest, Batch batch, std::uint64_t secret) {
  for (std::size_t at = offsetof(Frame, mark); (at = rest.find(mark, at)) != std::string_view::npos; ++at) {
    const auto frame = frame_at(rest.substr(at - offsetof(Frame, mark)), secret);
    if (frame && frame->synced >= batch) return true;
  }
  return false;
}

}  // namespace

void append_frame(std::string& frames, Batch batch, Batch synced, std::string_view changes,
                  std::uint64_t secret) {
  Frame frame{.size = static_cast<std::uint32_t>(changes.size()), .batch = batch, .synced = synced};
  mark.copy(frame.mark.data(), mark.size());
  const std::size_t start = frames.size();
  frames.append(reinterpret_cast<const char*>(&frame), sizeof frame).append(changes);
  frame.checksum = checksum_of(std::string_view(frames).substr(start), secret);
  std::memcpy(&frames[start], &frame.checksum, sizeof frame.checksum);
}

LogEnd read_log(const std::filesystem::path& path, Batch first, std::uint64_t secret,
                const VisitBatch& visit) {
  const Mapping mapping(path);
  const std::string_view bytes = mapping.bytes();
  std::string_view rest = bytes;
  Batch next = first;
  for (auto frame = frame_at(rest, secret); frame && frame->batch == next; frame = frame_at(rest, secret)) {
    visit(next++, rest.substr(sizeof(Frame), frame->size));
    rest.remove_prefix(sizeof(Frame) + frame->size);
  }
  const std::uint64_t length = bytes.size() - rest.size();
  if (shows_as_synced(rest, next, secret)) {
    throw std::runtime_error(
        path.string() + " is damaged at byte " + std::to_string(length) +
        ": restore its folder from a copy, or cut it there to give up the later changes");
  }
  return {next, length};
}

LogFile::LogFile(std::filesystem::path path, std::uint64_t length)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)),
      length_(length),
      size_(length) {
  check(descriptor_ >= 0, "open");
  try {
    check(::ftruncate(descriptor_, static_cast<off_t>(length_)) == 0, "cut");
    // What a killed process wrote may not be on the disk yet, and replies are about to rest on it.
    check(::fsync(descriptor_) == 0, "sync");
    sync_folder(path_.parent_path());
    watched_ = std::make_unique<WatchedFile>(path_);
  } catch (...) {
    ::close(descriptor_);
    throw;
  }
}

LogFile::~LogFile() {
  // The zeros do no harm if they stay, and what another program has written there is not ours to cut.
  if (watched_->is_untouched()) {
    [[maybe_unused]] const int cut = ::ftruncate(descriptor_, static_cast<off_t>(length_));
  }
  ::close(descriptor_);
}

void LogFile::append(std::string_view frames) {
  check_untouched();
  write_at(length_, frames);
  const std::uint64_t end = length_ + frames.size();
  // Long writes would pay more for the zeros than they save.
  if (end > size_ && frames.size() < zeros_ahead / 4) {
    write_at(end, std::string(zeros_ahead, '\0'));
    size_ = end + zeros_ahead;
  }
  check(::fdatasync(descriptor_) == 0, "sync");
  watched_->note_write();
  length_ = end;
}

void LogFile::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    check(written >= 0, "write");
    offset += static_cast<std::uint64_t>(written);
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void LogFile::check(bool succeeded, const char* action) const {
  if (succeeded) return;
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          std::string("cannot ") + action + " " + path_.string());
}

}  // namespace seine::resp
