// The rows of a crawl's seed lists, stored with the crawl so that each one's result can be reported.
// docs/internals/storage.md has the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/append_file.hpp"
#include "storage/crawl_folder.hpp"
#include "storage/key.hpp"

namespace seine {

struct SeedRow {
  std::uint64_t line = 0;
  std::string url;      // canonical; empty if the row has none
  std::string written;  // as the list has it, without any password; empty if that is the URL
  // Why it is no seed, or the name of the Verdict against its URL. Empty if it was accepted.
  std::string refusal;
  // The user and the password of a URL that was written with them. They are never stored.
  std::optional<std::pair<std::string, std::string>> credentials;

  const std::string& text() const { return written.empty() ? url : written; }
};

struct SeedListName {
  std::string shown;
  // What tells it from other lists: a later list of the same identity replaces it. Empty for a pipe, which
  // only its rows can identify.
  std::string identity;
  Key digest;  // of its bytes, where it can be read twice
};

// Until `finish`, the folder keeps the list's earlier rows. Failures throw std::system_error.
class SeedRowWriter {
 public:
  SeedRowWriter(const CrawlFolder&, SeedListName);

  void add(std::span<const SeedRow>);
  void finish();

 private:
  std::filesystem::path folder_;
  SeedListName name_;
  TemporaryFile draft_;
  Key rows_digest_;
  std::uint64_t refused_ = 0;
};

// A file that is damaged throws std::runtime_error, which names it.
class StoredSeedList {
 public:
  // In the order of their names.
  static std::vector<StoredSeedList> all_in(const CrawlFolder&);
  // Whether the folder has rows of that identity, which came from other bytes. It does not throw.
  static bool is_outdated(const CrawlFolder&, const SeedListName&);

  const std::string& name() const { return name_; }
  std::uint64_t refused() const { return refused_; }
  // In the list's order, for as long as `visit` returns true.
  void read(const std::function<bool(const SeedRow&)>& visit) const;

 private:
  explicit StoredSeedList(std::filesystem::path);
  [[noreturn]] void throw_damaged() const;

  std::filesystem::path path_;
  std::string name_;
  std::uint64_t refused_ = 0;
};

}  // namespace seine
