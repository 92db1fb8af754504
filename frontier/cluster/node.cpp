#include "frontier/cluster/node.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr auto beat_interval = 200ms;
constexpr auto round_interval = 200ms;
constexpr auto tending_interval = 100ms;
constexpr Duration patience_at_close = 3s;
// A partition with more mail than this that its targets have not taken gives no leases.
constexpr std::size_t most_undelivered_links = 1 << 20;
constexpr std::size_t most_undelivered_seeds = 16 << 20;

OwnedPartition& partition_of_lease(const Lease& lease) {
  return static_cast<OwnedPartition&>(*lease.ownership);
}

}  // namespace

Node::Node(ClusterReader& crawl, const Clock& clock, NodeOptions options, Journal& journal)
    : parts_(crawl, clock, std::move(options), journal),
      seeds_(parts_, [this] { heartbeat_.announce(); }),
      heartbeat_(parts_, partitions_, seeds_),
      rounds_(parts_, partitions_, heartbeat_, seeds_),
      balancer_(parts_, partitions_, heartbeat_, seeds_, rounds_) {
  std::filesystem::remove_all(parts_.options.cache);
  heartbeat_.announce();
  heartbeat_.catch_up_on_scope();
  balancer_.look();
  threads_.emplace_back([this] { repeat(beat_interval, nullptr, [this] { heartbeat_.beat(); }); });
  threads_.emplace_back([this] { repeat(round_interval, &round_wanted_, [this] { rounds_.run(); }); });
  threads_.emplace_back([this] { repeat(tending_interval, nullptr, [this] { balancer_.tend(); }); });
}

Node::~Node() {
  parts_.outage.give_up_at({});
  stop_threads();
}

void Node::repeat(std::chrono::milliseconds interval, bool* wanted, const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait_for(lock, interval, [&] { return stopping_ || (wanted != nullptr && *wanted); });
    if (stopping_ || failure_) return;
    if (wanted != nullptr) *wanted = false;
    lock.unlock();
    std::exception_ptr failure;
    try {
      work();
    } catch (const RedisError&) {
      // The beats tell the user, and the next turn tries again.
    } catch (...) {
      failure = std::current_exception();
      parts_.outage.give_up_at({});
    }
    lock.lock();
    if (!failure_) failure_ = failure;
    changed_.notify_all();
    if (listener_) listener_();
  }
}

std::vector<Verdict> Node::offer(std::span<const std::string_view> seeds, SeedSource source,
                                 std::span<const UrlMetadata> metadata) {
  std::vector<Verdict> verdicts = seeds_.offer(seeds, source, metadata);
  want_round();
  wait_for_seeds(most_undelivered_seeds);
  return verdicts;
}

Leases Node::lease(std::size_t most) {
  throw_any_failure();
  seeds_.end_first_seeds();
  Leases all{.finished = balancer_.has_finished()};
  most = std::min(most, balancer_.allowance());
  if (most == 0 || parts_.outage.on() ||
      rounds_.unsealed_pages() >= parts_.options.frontier.limits.batch_pages)
    return all;

  const auto whole_scope = heartbeat_.hold_whole_scope();
  if (!whole_scope) return all;
  const auto partitions = partitions_.list();
  bool idle = true;
  const std::size_t first = next_first_++;
  for (std::size_t i = 0; i < partitions->size() && all.leases.size() < most; ++i) {
    const std::shared_ptr<OwnedPartition>& owned = (*partitions)[(first + i) % partitions->size()];
    // Counted before the check, so that whoever hands the partition over sees one or the other.
    ++owned->leases;
    Leases its;
    if (owned->leaving_at() == never && owned->holds() &&
        owned->mail.undelivered_bytes() < most_undelivered_links)
      owned->with_partition([&](Partition& partition) { its = partition.lease(most - all.leases.size()); });
    owned->leases += its.leases.size() - 1;
    for (Lease& lease : its.leases) {
      lease.ownership = owned;
      balancer_.spend(lease.kind == LeaseKind::robots ? 0 : 1);
      all.leases.push_back(std::move(lease));
    }
    all.ask_again = std::min(all.ask_again, its.ask_again);
    idle &= its.finished;
    // A read has waited for Redis in vain, and so would the next.
    if (owned->is_lost() && parts_.outage.on()) break;
  }
  balancer_.set_idle(idle);
  return all;
}

void Node::release(const Lease& lease, const Outcome& outcome) {
  partition_of_lease(lease).with_partition([&](Partition& partition) { partition.release(lease, outcome); });
}

bool Node::complete(const Lease& lease, const Outcome& outcome, const LinkList& links) {
  Outcome recorded = outcome;
  if (recorded.archive.stored) recorded.archive.node = parts_.options.archive;
  bool taken = false;
  OwnedPartition& owned = partition_of_lease(lease);
  owned.with_partition([&](Partition& partition) { taken = partition.complete(lease, recorded, links); });
  --owned.leases;
  if (taken && recorded.status != 0 && lease.kind != LeaseKind::robots) heartbeat_.count_fetch();
  if (rounds_.count_page() == parts_.options.frontier.limits.batch_pages / 2) want_round();
  return taken;
}

UrlStates Node::forget(std::span<const std::string> canonical_urls) {
  std::vector<std::string> urls(canonical_urls.begin(), canonical_urls.end());
  const auto ask = [&] {
    return parts_.crawl.states_of(std::vector<std::string_view>(urls.begin(), urls.end()));
  };
  // A seed keeps a session's id, which a link loses.
  UrlStates states = ask();
  for (std::size_t i = 0; i < urls.size(); ++i) {
    if (!states[i]) parts_.rules.stripper().strip(urls[i], 0);
  }
  if (!std::ranges::equal(urls, canonical_urls)) states = ask();
  seeds_.forget(urls);
  return states;
}

void Node::sync() {
  want_round();
  wait_for_seeds(0);
}

Progress Node::progress() const {
  Progress progress = balancer_.progress();
  progress.network_down = parts_.network.down();
  return progress;
}

std::optional<HostReport> Node::report_host(std::string_view name) const {
  const auto record = parts_.crawl.host(name);
  if (!record) return {};
  return report_stored_host(*record, parts_.options.frontier.politeness, now());
}

void Node::scan_hosts(const std::function<void(const HostReport&)>& visit) const {
  parts_.crawl.scan(Table::hosts, [&](Key, std::string_view bytes) {
    visit(report_stored_host(decode<HostRecord>(bytes), parts_.options.frontier.politeness, now()));
  });
}

Explanation Node::explain(std::string_view absolute_url) const {
  return parts_.crawl.explain(absolute_url, &parts_.rules);
}

void Node::on_commit(std::function<void()> listener) {
  const std::scoped_lock lock(mutex_);
  listener_ = std::move(listener);
}

void Node::expect_close() { parts_.outage.give_up_at(now() + patience_at_close); }

void Node::close() {
  expect_close();
  stop_threads();
  throw_any_failure();
  try {
    deliver_last_seeds();
    balancer_.hand_over_all();
    heartbeat_.leave();
    balancer_.look();
  } catch (const RedisError& trouble) {
    parts_.options.frontier.notify(
        std::string(trouble.what()) +
        ". This node leaves without its last commit; those pages are fetched again.");
  }
}

// A run may end before the rounds have delivered its seeds, and told Redis that they are whole.
void Node::deliver_last_seeds() {
  seeds_.end_first_seeds();
  if (!seeds_.state().has_seeds) return;
  const auto delivered = [&] { return seeds_.mail().undelivered_bytes() == 0; };
  for (rounds_.run(); !delivered() && !parts_.outage.has_given_up(); rounds_.run())
    std::this_thread::sleep_for(10ms);
  if (!delivered())
    parts_.options.frontier.notify(
        "Some of this node's seeds have not reached Redis. The same command offers them again.");
}

void Node::want_round() {
  const std::scoped_lock lock(mutex_);
  round_wanted_ = true;
  changed_.notify_all();
}

void Node::wait_for_seeds(std::size_t most_undelivered_bytes) {
  std::unique_lock lock(mutex_);
  const auto delivered = [&] { return seeds_.mail().undelivered_bytes() <= most_undelivered_bytes; };
  // The beats go on while Redis is away, and each wakes this.
  changed_.wait(lock, [&] { return failure_ || stopping_ || parts_.outage.has_given_up() || delivered(); });
  if (failure_) std::rethrow_exception(failure_);
  if (!delivered()) throw std::runtime_error("the node has stopped");
}

void Node::stop_threads() {
  balancer_.stop();
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void Node::throw_any_failure() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace seine
