// The hosts of a crawl, to sort and search.
//
// The store keeps them in no order, and a million take about a second to read. So a query chooses its
// hosts from a compact copy in memory, and then asks for the present figures of those alone. The copy is
// made only while somebody asks, on a thread of its own that then pauses ten times as long as it worked.
#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "frontier/partition/crawl_reader.hpp"

namespace seine {

enum class HostColumn : std::uint8_t {
  host,
  queued,
  fetched,
  failed,
  errors,
  response_time,
  slowness,
  delay,
  wait
};
constexpr std::array<std::string_view, 9> host_column_names = {
    "host", "queued", "fetched", "failed", "errors", "response_time", "slowness", "delay", "wait"};

struct HostQuery {
  std::string search;  // a part of the name, in ASCII or Unicode, as `folded_host_part` gives it
  HostColumn sort = HostColumn::queued;
  bool descending = true;
  std::size_t offset = 0;
  std::size_t limit = 100;
};

struct HostPage {
  std::vector<HostReport> hosts;
  std::size_t matching = 0;
  std::size_t searched = 0;  // hosts in the copy
};

// Safe from any thread.
class HostIndex {
 public:
  // Borrows the source.
  explicit HostIndex(const CrawlReader& source, std::size_t most_hosts = 5'000'000);
  ~HostIndex();

  // Waits for a copy only if there is none.
  HostPage query(const HostQuery&);
  // Frees the copy if nobody has asked for a minute.
  void tidy();

 private:
  struct Copy;
  std::shared_ptr<const Copy> current_copy();
  std::shared_ptr<const Copy> make_copy() const;

  const CrawlReader& source_;
  const std::size_t most_hosts_;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point last_query_;
  std::shared_ptr<const Copy> copy_;
  std::shared_future<std::shared_ptr<const Copy>> next_copy_;
};

// The hosts with the most URLs among those read within `time_limit`, with no copy of the others.
HostPage busiest_hosts(const CrawlReader&, std::size_t count, std::chrono::milliseconds time_limit);

}  // namespace seine
