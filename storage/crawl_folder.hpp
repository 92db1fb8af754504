#pragma once

#include <filesystem>

namespace seine {

// The parts of a crawl folder.
struct CrawlFolder {
  std::filesystem::path path;

  std::filesystem::path log() const { return path / "crawl.jsonl"; }
  std::filesystem::path skips() const { return path / "skips.jsonl"; }
  std::filesystem::path archive() const { return path / "warc"; }
  std::filesystem::path report() const { return path / "report.html"; }
  std::filesystem::path named_filters() const { return path / "filters"; }
  std::filesystem::path client_crawls() const { return path / "crawls"; }  // each is a crawl folder
  std::filesystem::path state() const { return path / "state"; }
};

}  // namespace seine
