#include "frontier/admission/blocklist/key_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/append_file.hpp"
#include "frontier/admission/blocklist/checksum.hpp"

namespace seine::blocklist {
namespace {

namespace fs = std::filesystem;

struct Header {
  std::array<char, 16> magic{"seine blocklist"};
  // Also goes up when a list would give other keys than before: a new syntax, a new canonical form.
  std::uint64_t version = 1;
  KeyFile::Label label;

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};
static_assert(sizeof(Header) == 48 && sizeof(Hash128) == 16 && std::endian::native == std::endian::little);

constexpr std::uint64_t frame_bytes = sizeof(Header) + sizeof(Hash128);  // the checksum follows the keys
constexpr std::uint64_t keys_per_prefix = 128;                           // on average at most
constexpr std::size_t keys_per_read = 2 * keys_per_prefix;
constexpr std::uint64_t keys_per_scan = 1 << 14;

}  // namespace

void KeyFile::write(const fs::path& path, const Label& label,
                    const std::function<void(const KeySink&)>& produce) {
  TemporaryFile file(path.string() + ".new");
  Checksum checksum;
  const auto put = [&](std::string_view bytes) {
    checksum.add(bytes);
    file.append(bytes);
  };
  put(Header{.label = label}.bytes());
  produce([&](std::span<const Hash128> keys) { put(bytes_of(keys)); });
  file.append(bytes_of(std::array{checksum.value()}));
  file.rename_to(path);
}

std::unique_ptr<KeyFile> KeyFile::open(const fs::path& path, const Hash128& source) {
  std::error_code absent;
  const std::uint64_t bytes = fs::file_size(path, absent);
  if (absent || bytes < frame_bytes || bytes % sizeof(Hash128) != 0) return nullptr;
  std::unique_ptr<KeyFile> file(new KeyFile(path, (bytes - frame_bytes) / sizeof(Hash128)));
  if (!file->load(source)) return nullptr;
  return file;
}

KeyFile::KeyFile(const fs::path& path, std::uint64_t size)
    : file_(path), size_(size), prefix_bits_(static_cast<int>(std::bit_width(size / keys_per_prefix | 1))) {}

bool KeyFile::load(const Hash128& source) {
  Header header;
  file_.read(0, &header, sizeof header);
  if (header.magic != Header().magic || header.version != Header().version || header.label.source != source) {
    return false;
  }
  label_ = header.label;

  Checksum checksum;
  checksum.add(header.bytes());
  starts_.assign((std::size_t{1} << prefix_bits_) + 1, 0);
  scan([&](std::span<const Hash128> keys) {
    checksum.add(bytes_of(keys));
    for (const Hash128& key : keys) ++starts_[prefix_of(key) + 1];
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  read(size_, {&checksum_, 1});
  return checksum_ == checksum.value();
}

void KeyFile::read(std::uint64_t first, std::span<Hash128> into) const {
  file_.read(sizeof(Header) + first * sizeof(Hash128), into.data(), into.size_bytes());
}

void KeyFile::scan(const KeySink& sink) const {
  std::vector<Hash128> keys;
  for (std::uint64_t first = 0; first < size_; first += keys.size()) {
    keys.resize(std::min(keys_per_scan, size_ - first));
    read(first, keys);
    sink(keys);
  }
}

bool KeyFile::contains(const Hash128& key) const {
  std::uint64_t first = starts_[prefix_of(key)];
  std::uint64_t end = starts_[prefix_of(key) + 1];
  // Only a list that was made to crowd one prefix needs this search on the disk.
  while (end - first > keys_per_read) {
    const std::uint64_t middle = std::midpoint(first, end);
    Hash128 found{};
    read(middle, {&found, 1});
    (KeyOrder()(key, found) ? end : first) = middle;
  }
  std::array<Hash128, keys_per_read> buffer;
  const std::span<Hash128> keys(buffer.data(), end - first);
  read(first, keys);
  return std::binary_search(keys.begin(), keys.end(), key, KeyOrder());
}

}  // namespace seine::blocklist
