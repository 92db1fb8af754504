#include "frontier/runtime/live_partition.hpp"

namespace seine {

using namespace std::chrono_literals;

constexpr auto commit_interval = 100ms;

LivePartition::LivePartition(Store& store, const Clock& clock, FrontierOptions options, Journal* journal)
    : clock_(clock),
      partition_(store, clock, std::move(options), journal),
      thread_([this] { keep_committing(); }) {}

LivePartition::~LivePartition() { stop_committing(); }

std::vector<Verdict> LivePartition::offer(std::span<const std::string_view> seeds, SeedSource source,
                                          std::span<const UrlMetadata> metadata) {
  std::vector<Verdict> verdicts = partition_.offer(seeds, source, metadata);
  commit_soon_if_worth_it();
  std::unique_lock lock(mutex_);
  committed_.wait(lock, [&] { return failure_ || partition_.batch_fill() != BatchFill::full; });
  if (failure_) std::rethrow_exception(failure_);
  return verdicts;
}

Leases LivePartition::lease(std::size_t most, std::optional<Duration> lifetime) {
  Leases leases = partition_.lease(most, lifetime);
  commit_soon_if_worth_it();
  return leases;
}

bool LivePartition::complete(const Lease& lease, const Outcome& outcome, const LinkList& links) {
  const bool taken = partition_.complete(lease, outcome, links);
  commit_soon_if_worth_it();
  return taken;
}

UrlStates LivePartition::forget(std::span<const std::string> canonical_urls) {
  UrlStates states;
  for (const std::string& url : canonical_urls) states.push_back(partition_.forget(url));
  return states;
}

void LivePartition::sync() {
  partition_.wait_for_admissions();
  std::unique_lock lock(mutex_);
  // A commit that is under way may have sealed its batch already.
  const std::uint64_t needed = commits_begun_ + 1;
  if (!std::exchange(commit_wanted_, true)) wanted_.notify_one();
  committed_.wait(lock, [&] { return failure_ || stopping_ || commits_ended_ >= needed; });
  if (failure_) std::rethrow_exception(failure_);
  if (commits_ended_ < needed) throw std::runtime_error("the frontier is closed");
}

void LivePartition::on_commit(std::function<void()> listener) {
  const std::scoped_lock lock(mutex_);
  listener_ = std::move(listener);
}

void LivePartition::close() {
  stop_committing();
  if (failure_) std::rethrow_exception(failure_);
  if (saving_.valid()) saving_.get();
  partition_.close();
}

void LivePartition::commit_soon_if_worth_it() {
  const bool worth_it = partition_.batch_fill() >= BatchFill::enough;
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  if (worth_it && !std::exchange(commit_wanted_, true)) wanted_.notify_one();
}

void LivePartition::keep_committing() {
  std::unique_lock lock(mutex_);
  while (!failure_) {
    wanted_.wait_for(lock, commit_interval, [&] { return commit_wanted_ || stopping_; });
    if (stopping_) return;
    commit_wanted_ = false;
    ++commits_begun_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      partition_.commit();
      if (saving_.valid() && saving_.wait_for(0s) == std::future_status::ready) saving_.get();
      if (!saving_.valid() && partition_.filter_needs_saving()) {
        saving_ = std::async(std::launch::async, [this] { partition_.save_filter(); });
      }
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    ++commits_ended_;
    committed_.notify_all();
    if (listener_) listener_();
  }
}

void LivePartition::stop_committing() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wanted_.notify_one();
  committed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

}  // namespace seine
