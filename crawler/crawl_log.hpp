// The lines of crawl.jsonl and skips.jsonl. docs/reference/crawl-directory.md gives their keys.
#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include "frontier/model/lease.hpp"
#include "frontier/model/manifest.hpp"

namespace seine {

// Without a line feed.
std::string log_line(const Report&);
std::string log_line(const SkippedLink&);

// Reads crawl.jsonl back, from `offset` to where it ended when this was made.
class CrawlLogReader {
 public:
  CrawlLogReader(const std::filesystem::path&, std::uint64_t offset);

  // Nothing at the end. Lines that are no reports are passed over.
  std::optional<Report> next();
  std::uint64_t bad_lines() const { return bad_lines_; }

 private:
  std::ifstream file_;
  std::uint64_t bytes_left_ = 0;
  std::uint64_t bad_lines_ = 0;
};

}  // namespace seine
