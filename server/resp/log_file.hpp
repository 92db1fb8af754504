// One file of the log: batches in order, each in a frame with a checksum, and then zeros.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "base/append_file.hpp"
#include "server/resp/records.hpp"
#include "server/resp/watched_file.hpp"

namespace seine::resp {

constexpr std::size_t frame_bytes = 32;  // beside its changes

// `synced` is the last batch that was durable before this one is written.
void append_frame(std::string& frames, Batch, Batch synced, std::string_view changes, std::uint64_t secret);

struct LogEnd {
  Batch next = 0;
  std::uint64_t length = 0;  // without what a crash has torn
};
using VisitBatch = std::function<void(Batch, std::string_view changes)>;

// Visits each whole batch. Throws std::runtime_error if one that was once durable cannot be read.
LogEnd read_log(const std::filesystem::path&, Batch first, std::uint64_t secret, const VisitBatch&);

// It writes zeros ahead of its end. A sync then rarely has a new length to record,
// which would cost it a commit of the file system's journal. Failures are std::runtime_errors.
class LogFile {
 public:
  // Opens or creates the file, cuts it to `length`, and syncs what stays.
  LogFile(const std::filesystem::path&, std::uint64_t length);
  ~LogFile();

  // Returns once the frames are durable, in a file that a restart will find.
  void append(std::string_view frames);
  // Throws if another program has deleted, replaced or changed it.
  void check_untouched() const { watched_.check(); }

 private:
  AppendFile frames_;
  std::uint64_t size_;  // with the zeros
  WatchedFile watched_;
};

}  // namespace seine::resp
