#include "app/dedup/input_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "app/dedup/stream_signals.hpp"
#include "app/exit.hpp"
#include "base/quantities.hpp"

namespace seine {

void refuse_file(const std::string& path, int error) {
  throw UsageError("cannot read " + printable(path) + ": " + std::strerror(error));
}

InputFile::InputFile(std::string path)
    : path_(std::move(path)),
      file_(path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (file_.is_open()) return;
  stop_if_interrupted();
  refuse_file(path_, errno);
}

std::size_t InputFile::read(std::span<char> into) {
  if (!gzip_) gzip_ = is_at_gzip_member();
  if (*gzip_) return inflate(into);
  if (unused_.empty()) return read_from_file(into);
  const std::size_t count = unused_.copy(into.data(), into.size());
  unused_.remove_prefix(count);
  return count;
}

void InputFile::refuse(const std::string& fault) const {
  throw UsageError((path_ == "-" ? "the input" : printable(path_)) + " " + fault);
}

std::size_t InputFile::read_from_file(std::span<char> into) {
  while (!ended_) {
    stop_if_interrupted();
    const ssize_t count = ::read(file_.descriptor(), into.data(), into.size());
    if (count > 0) return static_cast<std::size_t>(count);
    if (count < 0 && errno != EINTR) refuse_file(path_, errno);
    ended_ = count == 0;
  }
  return 0;
}

bool InputFile::read_ahead() {
  constexpr std::size_t piece = 64 << 10;
  const std::size_t kept = unused_.size();
  ahead_.erase(0, ahead_.size() - kept);
  ahead_.resize(kept + piece);
  ahead_.resize(kept + read_from_file(std::span(ahead_).subspan(kept)));
  unused_ = ahead_;
  return ahead_.size() > kept;
}

bool InputFile::is_at_gzip_member() {
  if (unused_.empty()) read_ahead();
  if (unused_ == "\x1F") read_ahead();
  return is_gzip(unused_);
}

std::size_t InputFile::inflate(std::span<char> into) {
  for (inflated_.clear(); inflated_.empty();) {
    stop_if_interrupted();
    if (!member_) {
      if (!is_at_gzip_member() && unused_.empty()) return 0;
      member_.emplace(Inflater::Format::gzip_member);
    }
    const Inflater::Stop stop = member_->inflate(unused_, into.size(), inflated_);
    if (stop == Inflater::Stop::ended) member_.reset();
    const bool starved = stop == Inflater::Stop::out_of_input && inflated_.empty();
    if (stop == Inflater::Stop::damaged || (starved && !read_ahead()))
      refuse("is a gzip file that is cut short or damaged");
  }
  return inflated_.copy(into.data(), into.size());
}

}  // namespace seine
