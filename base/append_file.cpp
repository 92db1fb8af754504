#include "base/append_file.hpp"

#include <algorithm>

namespace seine {

AppendFile::AppendFile(const std::filesystem::path& path, std::uint64_t length)
    : file_(path, O_WRONLY | O_CREAT) {
  truncate(length);
  sync_folder(std::filesystem::absolute(path).parent_path());
}

void AppendFile::append(std::string_view bytes) {
  file_.write(length_, bytes);
  length_ += bytes.size();
  unsynced_ |= !bytes.empty();
}

void AppendFile::truncate(std::uint64_t length) {
  length_ = std::min(length, file_.size());
  file_.truncate(length_);
}

void AppendFile::sync() {
  if (unsynced_) file_.sync();
  unsynced_ = false;
}

TemporaryFile::TemporaryFile(std::filesystem::path path)
    : path_(std::move(path)), file_(path_, O_WRONLY | O_CREAT | O_TRUNC) {}

TemporaryFile::~TemporaryFile() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove(path_, ignored);
}

void TemporaryFile::append(std::string_view bytes) {
  file_.write(length_, bytes);
  length_ += bytes.size();
}

void TemporaryFile::rename_to(const std::filesystem::path& target) {
  file_.sync();
  std::filesystem::rename(path_, target);
  path_.clear();
  sync_folder(std::filesystem::absolute(target).parent_path());
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
  TemporaryFile file(path.string() + ".new");
  file.append(content);
  file.rename_to(path);
}

}  // namespace seine
