#include "fingerprint_file.hpp"

#include <algorithm>
#include <array>

#include "format.hpp"
#include "radix.hpp"
#include "shard.hpp"

namespace seine::detail {
namespace {

struct FingerprintHeader {
  std::array<char, 8> magic{'\x89', 'S', 'E', 'I', 'N', 'E', 'K', '\n'};
  std::uint64_t version = 1;
  FingerprintFile::Label label{};
  std::uint64_t checksum = 0;
  // Written after each sync, so a crash can only leave it too low.
  std::uint64_t synced = 0;
};
static_assert(sizeof(FingerprintHeader) == 48 && sizeof(Hash128) == 16);

// A run begins with one for each shard, and then its mark.
struct Segment {
  std::uint32_t end;  // in keys, from the run's first
  std::uint32_t checksum;
};

template <class Item>
std::uint64_t checksum_of(std::span<Item> items, std::uint64_t seed) {
  return chunk_checksum(std::as_bytes(items), seed);
}

}  // namespace

FingerprintFile::FingerprintFile(std::filesystem::path path, const Label& label)
    : path_(std::move(path)), label_(label) {
  OsFile file(path_, OsFile::Writable());
  FingerprintHeader header;
  if (file.size() < sizeof header) return;
  file.read(0, &header, sizeof header);
  if (header.magic != FingerprintHeader().magic) refuse("is not a file of seine's fingerprints");
  if (header.version > FingerprintHeader().version)
    refuse("needs a newer seine: its format is version " + std::to_string(header.version));
  label_ = header.label;
  if (header.checksum != label_checksum() || label_.shards == 0 || label_.shards > max_shards)
    refuse("is damaged: its header does not match its checksum");

  synced_ = header.synced;
  while (read_next_run(file)) {
  }
  if (end() < synced_) refuse("is damaged or cut short at byte " + std::to_string(end()));
  if (end() < file.size()) file.resize(end());
}

bool FingerprintFile::read_next_run(const OsFile& file) {
  if (file.size() < end() + run_header_bytes()) return false;
  std::vector<Segment> segments(label_.shards + 1);
  file.read(end(), segments.data(), run_header_bytes());
  const Run run{end(), segments[label_.shards - 1].end, std::bit_cast<std::uint64_t>(segments.back())};
  if (run.mark != checksum_of(std::span(segments).first(label_.shards), mark())) return false;
  if (file.size() < run.offset + run_header_bytes() + sizeof(Hash128) * run.keys) return false;
  // A power cut may have kept the header of a run that was not synced, and lost its keys.
  std::vector<Hash128> keys;
  for (std::size_t shard = 0; run.offset >= synced_ && shard < label_.shards; ++shard) {
    if (!read_segment(file, run, shard, keys)) return false;
  }
  runs_.push_back(run);
  return true;
}

std::uint64_t FingerprintFile::label_checksum() const { return checksum_of(std::span(&label_, 1), 0); }

std::uint64_t FingerprintFile::run_header_bytes() const { return sizeof(Segment) * (label_.shards + 1); }

std::uint64_t FingerprintFile::end() const {
  if (runs_.empty()) return sizeof(FingerprintHeader);
  return runs_.back().offset + run_header_bytes() + sizeof(Hash128) * runs_.back().keys;
}

std::optional<std::size_t> FingerprintFile::runs_at(std::uint64_t mark) const {
  if (mark == label_checksum()) return 0;
  const auto last = std::ranges::find(runs_, mark, &Run::mark);
  return last == runs_.end() ? std::nullopt : std::optional<std::size_t>(last - runs_.begin() + 1);
}

void FingerprintFile::write_header(OsFile& file, std::uint64_t synced) {
  const FingerprintHeader header{.label = label_, .checksum = label_checksum(), .synced = synced};
  file.write(0, &header, sizeof header);
  synced_ = synced;
}

void FingerprintFile::append(std::span<Hash128> keys) {
  const unsigned shards = label_.shards;
  const auto starts =
      partition_by(keys, shards, [=](Hash128 key) { return ShardKey::shard_of(key, shards); });
  std::vector<Segment> segments(shards + 1);
  for (std::size_t i = 0; i < shards; ++i) {
    segments[i] = {
        static_cast<std::uint32_t>(starts[i + 1]),
        static_cast<std::uint32_t>(checksum_of(keys.subspan(starts[i], starts[i + 1] - starts[i]), end()))};
  }
  const Run run{end(), keys.size(), checksum_of(std::span(segments).first(shards), mark())};
  segments.back() = std::bit_cast<Segment>(run.mark);

  OsFile file(path_, OsFile::Writable());
  if (runs_.empty()) write_header(file, synced_);
  file.write(run.offset, segments.data(), run_header_bytes());
  file.write(run.offset + run_header_bytes(), keys.data(), keys.size_bytes());
  constexpr std::uint64_t writeback_bytes = 4 << 20;
  if (run.offset % writeback_bytes + keys.size_bytes() >= writeback_bytes) file.start_writeback();
  runs_.push_back(run);
}

bool FingerprintFile::read_segment(const OsFile& file, const Run& run, std::size_t shard,
                                   std::vector<Hash128>& keys) const {
  std::array<Segment, 2> pair{};  // the one before, and this one
  file.read(run.offset + sizeof(Segment) * shard - sizeof(Segment), pair.data(), sizeof pair);
  const std::uint64_t first = shard == 0 ? 0 : pair[0].end;
  if (pair[1].end < first || pair[1].end > run.keys) return false;
  keys.resize(pair[1].end - first);
  file.read(run.offset + run_header_bytes() + sizeof(Hash128) * first, keys.data(),
            sizeof(Hash128) * keys.size());
  return pair[1].checksum == static_cast<std::uint32_t>(checksum_of(std::span(keys), run.offset));
}

void FingerprintFile::read(std::span<const Run> runs, std::size_t shard, const KeySink& take) const {
  if (runs.empty()) return;
  const OsFile file(path_, OsFile::Writable());
  if (file.size() < end()) refuse("was cut short or deleted while it was in use");
  file.expect_random_reads();
  std::vector<Hash128> keys;
  for (const Run& run : runs) {
    if (!read_segment(file, run, shard, keys))
      refuse("is damaged: the run at byte " + std::to_string(run.offset) + " does not match its checksum");
    take(keys);
  }
}

void FingerprintFile::truncate(std::size_t runs) {
  if (runs >= runs_.size()) return;
  const std::uint64_t bytes = runs_[runs].offset;
  OsFile file(path_, OsFile::Writable());
  if (synced_ > bytes) {
    write_header(file, bytes);
    sync(file);
  }
  file.resize(bytes);
  runs_.resize(runs);
}

void FingerprintFile::sync() {
  if (synced_ == end()) return;
  OsFile file(path_, OsFile::Writable());
  if (runs_.empty()) write_header(file, synced_);
  sync(file);
  if (synced_ == 0) sync_directory_of(path_);
  write_header(file, end());
}

void FingerprintFile::sync(OsFile& file) try {
  if (failed_sync_) std::rethrow_exception(failed_sync_);
  file.sync();
} catch (...) {
  failed_sync_ = std::current_exception();
  throw;
}

void FingerprintFile::refuse(const std::string& fault) const {
  throw BadFilterFile(path_.string() + " " + fault);
}

}  // namespace seine::detail
