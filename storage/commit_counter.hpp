#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "base/file.hpp"

namespace seine {

// How many commits a store has acknowledged, in a file beside the store's folder. A store that has fewer
// has lost some: its log is damaged, or an older copy was put in its place.
//
// The count is written after each commit and is not synced, so a power cut can only leave it too low.
class CommitCounter {
 public:
  // No store has as many, so nothing but a repair opens it.
  static constexpr std::uint64_t under_repair = UINT64_MAX;

  static std::filesystem::path path_for(const std::filesystem::path& store_folder);
  // Nothing if the file is missing or torn.
  static std::optional<std::uint64_t> read(const std::filesystem::path& store_folder);
  // These two are durable.
  static void mark_under_repair(const std::filesystem::path& store_folder);
  static void remove(const std::filesystem::path& store_folder);

  explicit CommitCounter(const std::filesystem::path& store_folder);
  void write(std::uint64_t commits) const;

 private:
  File file_;
};

}  // namespace seine
