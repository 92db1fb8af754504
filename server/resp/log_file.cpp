#include "server/resp/log_file.hpp"

#include <unistd.h>

#include <array>
#include <cstring>
#include <optional>
#include <seine/hash.hpp>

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
  // A log can be as large as the filters, so a restart does not copy it into memory beside them.
  const File::Mapping mapping = File(path).map();
  std::string_view rest = mapping.bytes;
  Batch next = first;
  for (auto frame = frame_at(rest, secret); frame && frame->batch == next; frame = frame_at(rest, secret)) {
    visit(next++, rest.substr(sizeof(Frame), frame->size));
    rest.remove_prefix(sizeof(Frame) + frame->size);
  }
  const std::uint64_t length = mapping.bytes.size() - rest.size();
  if (shows_as_synced(rest, next, secret)) {
    throw std::runtime_error(
        path.string() + " is damaged at byte " + std::to_string(length) +
        ". Restore its directory from a backup, or truncate the file there to discard the later changes.");
  }
  return {next, length};
}

LogFile::LogFile(const std::filesystem::path& path, std::uint64_t length)
    : frames_(path, length), size_(length), watched_(path) {
  // What a killed process wrote may not be on the disk yet, and replies are about to rest on it.
  frames_.file().sync();
}

LogFile::~LogFile() {
  // The zeros do no harm if they stay, and what another program has written there is not ours to cut.
  if (!watched_.is_untouched()) return;
  [[maybe_unused]] const int cut =
      ::ftruncate(frames_.file().descriptor(), static_cast<off_t>(frames_.length()));
}

void LogFile::append(std::string_view frames) {
  check_untouched();
  frames_.append(frames);
  // Long writes would pay more for the zeros than they save.
  if (frames_.length() > size_ && frames.size() < zeros_ahead / 4) {
    frames_.file().write(frames_.length(), std::string(zeros_ahead, '\0'));
    size_ = frames_.length() + zeros_ahead;
  }
  frames_.sync();
  watched_.note_write();
}

}  // namespace seine::resp
