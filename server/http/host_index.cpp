#include "server/http/host_index.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "server/http/unicode_host.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr int pause_per_scan_time = 10;
constexpr auto shortest_pause = 100ms;
constexpr auto wait_for_fresher = 50ms;
constexpr auto idle_lifetime = 60s;

// Ends a scan early.
struct StopScan : std::exception {};

// A host's value in each column. Names have none, so they decide every tie.
using SortKeys = std::array<std::uint32_t, host_column_names.size()>;

SortKeys sort_keys_of(const HostReport& host) {
  const auto fit = [](std::uint64_t value) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, UINT32_MAX));
  };
  // A timeout is slower than any answer.
  constexpr std::uint64_t slowest_answer = INT32_MAX;
  const std::uint64_t slowness = host.errors.timeouts > 0
                                     ? slowest_answer + host.errors.timeouts
                                     : std::min<std::uint64_t>(host.response_time.count(), slowest_answer);
  return {0,
          fit(host.queued),
          fit(host.fetched),
          fit(host.failed),
          fit(host.urls_with_errors()),
          fit(host.response_time.count()),
          fit(slowness),
          fit(host.delay / 1ms),
          static_cast<std::uint32_t>(host.wait)};
}

bool matches(std::string_view name, std::string_view search) {
  constexpr auto npos = std::string_view::npos;
  return name.find(search) != npos || (name.find("xn--") != npos && unicode_host(name).find(search) != npos);
}

struct Rank {
  std::uint32_t key;
  std::string_view name;
};

struct Order {
  const HostQuery& query;

  Rank rank(const SortKeys& keys, std::string_view name) const {
    return {keys[static_cast<std::size_t>(query.sort)], name};
  }
  bool operator()(const Rank& a, const Rank& b) const {
    if (a.key != b.key) return (a.key > b.key) == query.descending;
    return query.sort == HostColumn::host && query.descending ? b.name < a.name : a.name < b.name;
  }
  bool operator()(const HostReport& a, const HostReport& b) const {
    return (*this)(rank(sort_keys_of(a), a.name), rank(sort_keys_of(b), b.name));
  }
};

// Keeps the first `count` by `before` of all that it is given, in room for twice as many.
template <class Item, class Before>
class TopN {
 public:
  TopN(std::size_t count, Before before) : count_(count), before_(before) {}

  void add(const Item& item) {
    if (pruned_ && !before_(item, items_[count_])) return;
    items_.push_back(item);
    if (items_.size() <= 2 * count_) return;
    std::nth_element(items_.begin(), items_.begin() + count_, items_.end(), before_);
    items_.resize(count_ + 1);
    pruned_ = true;
  }
  std::vector<Item> take() {
    std::sort(items_.begin(), items_.end(), before_);
    items_.resize(std::min(items_.size(), count_));
    return std::move(items_);
  }

 private:
  std::size_t count_;
  Before before_;
  std::vector<Item> items_;
  bool pruned_ = false;
};

}  // namespace

struct HostIndex::Copy {
  struct Row {
    SortKeys keys;
    std::uint32_t name_length;
  };
  std::deque<Row> rows;
  std::string names;  // of all rows, end to end
  SteadyClock::time_point stale_at;
};

HostIndex::HostIndex(const CrawlReader& source, std::size_t most_hosts)
    : source_(source), most_hosts_(most_hosts) {}

HostIndex::~HostIndex() {
  closing_ = true;
  if (next_copy_.valid()) next_copy_.wait();
}

std::shared_ptr<const HostIndex::Copy> HostIndex::make_copy() const {
  const auto start = SteadyClock::now();
  auto copy = std::make_shared<Copy>();
  try {
    source_.scan_hosts([&](const HostReport& host) {
      if (closing_ || copy->rows.size() == most_hosts_) throw StopScan();
      copy->rows.push_back({sort_keys_of(host), static_cast<std::uint32_t>(host.name.size())});
      copy->names += host.name;
    });
  } catch (const StopScan&) {
  }
  const auto end = SteadyClock::now();
  copy->stale_at = end + std::max<SteadyClock::duration>(shortest_pause, pause_per_scan_time * (end - start));
  return copy;
}

std::shared_ptr<const HostIndex::Copy> HostIndex::current_copy() {
  std::unique_lock lock(mutex_);
  last_query_ = SteadyClock::now();
  const auto take_next_if_ready = [&] {
    if (next_copy_.valid() && next_copy_.wait_for(0s) == std::future_status::ready)
      copy_ = std::exchange(next_copy_, {}).get();
  };
  take_next_if_ready();
  const bool due = !next_copy_.valid() && (!copy_ || copy_->stale_at <= last_query_);
  if (due) next_copy_ = std::async(std::launch::async, [this] { return make_copy(); }).share();
  if (copy_ && !due) return copy_;

  const auto next = next_copy_;
  auto last = copy_;
  lock.unlock();
  if (last && next.wait_for(wait_for_fresher) != std::future_status::ready) return last;
  return next.get();
}

HostPage HostIndex::query(const HostQuery& query) {
  const auto copy = current_copy();
  const Order order{query};
  HostPage page{.searched = copy->rows.size()};
  TopN<Rank, Order> first(query.offset + query.limit, order);
  const char* next_name = copy->names.data();
  for (const Copy::Row& row : copy->rows) {
    const std::string_view name(std::exchange(next_name, next_name + row.name_length), row.name_length);
    if (!matches(name, query.search)) continue;
    ++page.matching;
    first.add(order.rank(row.keys, name));
  }

  const std::vector<Rank> ranks = first.take();
  for (std::size_t i = query.offset; i < ranks.size(); ++i) {
    if (auto host = source_.report_host(ranks[i].name)) page.hosts.push_back(std::move(*host));
  }
  std::sort(page.hosts.begin(), page.hosts.end(), order);
  return page;
}

void HostIndex::tidy() {
  const std::scoped_lock lock(mutex_);
  if (SteadyClock::now() - last_query_ < idle_lifetime) return;
  copy_.reset();
  if (next_copy_.valid() && next_copy_.wait_for(0s) == std::future_status::ready) next_copy_ = {};
}

HostPage busiest_hosts(const CrawlReader& source, std::size_t count, std::chrono::milliseconds time_limit) {
  const auto busier = [](const HostReport& a, const HostReport& b) {
    const auto urls = [](const HostReport& host) { return host.queued + host.fetched + host.failed; };
    return urls(a) != urls(b) ? urls(a) > urls(b) : a.name < b.name;
  };
  const auto deadline = SteadyClock::now() + time_limit;
  TopN<HostReport, decltype(busier)> first(count, busier);
  std::size_t searched = 0;
  try {
    source.scan_hosts([&](const HostReport& host) {
      first.add(host);
      if (++searched % 4096 == 0 && SteadyClock::now() >= deadline) throw StopScan();
    });
  } catch (const StopScan&) {
  }
  return {first.take(), searched, searched};
}

}  // namespace seine
