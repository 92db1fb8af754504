#pragma once

#include <filesystem>
#include <functional>
#include <seine/hash.hpp>
#include <span>
#include <vector>

#include "base/append_file.hpp"

namespace seine::blocklist {

struct KeyOrder {
  bool operator()(const Hash128& a, const Hash128& b) const {
    return a.high != b.high ? a.high < b.high : a.low < b.low;
  }
};

// Takes keys that come in order, a batch at a time.
using KeySink = std::function<void(std::span<const Hash128>)>;

inline std::string_view bytes_of(std::span<const Hash128> keys) {
  return {reinterpret_cast<const char*>(keys.data()), keys.size_bytes()};
}

// Sorts any number of keys in the memory of `run_keys` of them: sorted runs go to a scratch file, and
// are merged from there. The file has no name once it is open, so a crash leaves nothing behind.
class KeySorter {
 public:
  explicit KeySorter(const std::filesystem::path& scratch, std::size_t run_keys = std::size_t{1} << 22);

  void add(const Hash128& key) {
    run_.push_back(key);
    if (run_.size() == run_keys_) write_run();
  }
  // Hands over each distinct key once, in ascending order. This is the last call.
  void merge(const KeySink& sink);

 private:
  void write_run();

  AppendFile writer_;
  File reader_;
  std::size_t run_keys_;
  std::vector<Hash128> run_;
  std::vector<std::uint64_t> run_ends_;  // in keys from the start of the file
};

}  // namespace seine::blocklist
