// Finds the pages whose texts are nearly the same, by MinHash over runs of three words.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "storage/key.hpp"

namespace seine::extract {

// The last byte of each of 128 least hashes. Two texts agree in about the share of runs that they share.
using TextSignature = std::array<std::uint8_t, 128>;

// Nothing for a text without words.
std::optional<TextSignature> signature_of(std::string_view text);

// It remembers the last half a million distinct texts, in 100 MiB at most.
class NearDuplicates {
 public:
  explicit NearDuplicates(std::size_t expected_texts);

  // The earlier page that shares about 85% of its runs with this one. If there is none, this one is added.
  std::optional<Key> find_or_add(const TextSignature&, Key page);

 private:
  struct Original {
    TextSignature signature;
    Key page;
  };

  std::size_t capacity_;
  std::size_t added_ = 0;
  std::vector<Original> originals_;
  std::vector<std::uint32_t> bands_;  // by the hash of a part of a signature: its original, counted from 1
};

}  // namespace seine::extract
