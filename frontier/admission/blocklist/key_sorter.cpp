#include "frontier/admission/blocklist/key_sorter.hpp"

#include <oneapi/tbb/parallel_sort.h>

#include <algorithm>
#include <queue>

namespace seine::blocklist {
namespace {

constexpr std::size_t batch_keys = 4096;

// The part of a run that has not been merged yet.
class Run {
 public:
  Run(const File& file, std::uint64_t begin, std::uint64_t end, std::size_t buffer_keys)
      : file_(file), unread_(begin), end_(end), buffer_(buffer_keys), at_(buffer_keys) {}

  // False at the end.
  bool next(Hash128& key) {
    if (at_ == buffer_.size()) {
      if (unread_ == end_) return false;
      buffer_.resize(std::min<std::uint64_t>(buffer_.size(), end_ - unread_));
      file_.read(unread_ * sizeof(Hash128), buffer_.data(), buffer_.size() * sizeof(Hash128));
      unread_ += buffer_.size();
      at_ = 0;
    }
    key = buffer_[at_++];
    return true;
  }

 private:
  const File& file_;
  std::uint64_t unread_;
  std::uint64_t end_;
  std::vector<Hash128> buffer_;
  std::size_t at_;
};

}  // namespace

KeySorter::KeySorter(const std::filesystem::path& scratch, std::size_t run_keys)
    : writer_(scratch, 0), reader_(scratch), run_keys_(run_keys) {
  std::filesystem::remove(scratch);
  run_.reserve(run_keys);
}

void KeySorter::write_run() {
  tbb::parallel_sort(run_.begin(), run_.end(), KeyOrder());
  writer_.append(bytes_of(run_));
  run_ends_.push_back(writer_.length() / sizeof(Hash128));
  run_.clear();
}

void KeySorter::merge(const KeySink& sink) {
  write_run();
  run_ = std::vector<Hash128>();
  const std::size_t buffer_keys = std::clamp<std::size_t>(run_keys_ / run_ends_.size(), 1, batch_keys * 4);

  using Head = std::pair<Hash128, std::size_t>;  // the least key of a run, and that run
  const auto later = [](const Head& a, const Head& b) { return KeyOrder()(b.first, a.first); };
  std::priority_queue<Head, std::vector<Head>, decltype(later)> heads(later);
  std::vector<Run> runs;
  const auto advance = [&](std::size_t run) {
    if (Hash128 key{}; runs[run].next(key)) heads.emplace(key, run);
  };
  for (std::size_t run = 0; run < run_ends_.size(); ++run) {
    runs.emplace_back(reader_, run == 0 ? 0 : run_ends_[run - 1], run_ends_[run], buffer_keys);
    advance(run);
  }

  std::vector<Hash128> batch;
  while (!heads.empty()) {
    const auto [key, run] = heads.top();
    heads.pop();
    advance(run);
    if (!batch.empty() && batch.back() == key) continue;
    if (batch.size() == batch_keys) {
      sink(batch);
      batch.clear();
    }
    batch.push_back(key);
  }
  sink(batch);
}

}  // namespace seine::blocklist
