#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/crawl/open_crawl.hpp"
#include "crawler/seeds/seed_rows.hpp"

namespace seine {

// Offers a run's seeds to its crawl, in batches, however many there are, and keeps their rows in its folder.
class SeedIntake {
 public:
  // `open` is called once there is a first seed, which may give the folder its name, and again before each
  // batch is offered. Its first call may complete the settings. Later calls come from any thread, one at a
  // time.
  using Open = std::function<OpenCrawl&(const SeedIntake&)>;

  SeedIntake(const CrawlSettings& settings, Console& console, Open open)
      : settings_(settings), console_(console), open_(std::move(open)) {}

  // Throws UsageError for a bad URL on the command line, and for a list that is unreadable or has no seed.
  void take_all();

  // Empty if there were no seeds.
  const std::string& first_seed() const { return first_seed_; }
  // Of the seeds that were written with "user:password@".
  const std::vector<Credentials>& credentials() const { return credentials_; }

 private:
  struct List {
    SeedListName name;
    std::uint64_t seeds = 0;
    std::uint64_t bad_lines = 0;
    bool has_credentials = false;
  };

  void read_list(const std::string& path);
  void note(const SeedRow&);
  void add_credentials(UrlView seed, std::string_view user, std::string_view password);
  void offer(std::span<SeedRow>, SeedSource);
  void finish_list();
  OpenCrawl& crawl() { return open_(*this); }

  const CrawlSettings& settings_;
  Console& console_;
  Open open_;
  std::string first_seed_;
  std::vector<Credentials> credentials_;
  List list_;                                // the one being read
  std::vector<SeedRow> first_rows_;          // up to its first seed; of the command line, all
  std::optional<SeedRowWriter> row_writer_;  // from its first batch on
  std::uint64_t offered_ = 0;
  std::uint64_t refused_ = 0;
};

}  // namespace seine
