#include "server/resp/watched_file.hpp"

#include <stdexcept>

namespace seine::resp {

WatchedFile::WatchedFile(std::filesystem::path path) : path_(std::move(path)), stamp_(present_stamp()) {}

bool WatchedFile::is_untouched() const noexcept {
  try {
    return FileStamp::of(path_) == stamp_;
  } catch (const std::exception&) {
    return false;
  }
}

void WatchedFile::check() const {
  if (present_stamp() != stamp_) refuse_as_changed();
}

void WatchedFile::note_write() {
  const FileStamp present = present_stamp();
  if (!present.is_same_file(stamp_)) refuse_as_changed();
  stamp_ = present;
}

FileStamp WatchedFile::present_stamp() const {
  if (const auto stamp = FileStamp::of(path_)) return *stamp;
  const std::filesystem::path folder = path_.parent_path();
  throw std::runtime_error((FileStamp::of(folder) ? path_ : folder).string() +
                           " was deleted or moved while the filters were served. Put it back, or remove " +
                           folder.string() + " and restart with no filters.");
}

void WatchedFile::refuse_as_changed() const {
  throw std::runtime_error(path_.string() +
                           " was replaced or changed while the filters were served. Run the same command "
                           "again to resume from the files that are there now.");
}

}  // namespace seine::resp
