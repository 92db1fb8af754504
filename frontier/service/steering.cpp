#include "frontier/service/steering.hpp"

#include "frontier/model/fault_policy.hpp"
#include "frontier/partition/rule_changes.hpp"

namespace seine {

using QueueSetting = calls::ConfigureQueue::Setting;

std::uint32_t Steering::partition_of(const std::string& host) const {
  return partition_of_host(host, dispatcher_.peers().fingerprinter(), dispatcher_.peers().partitions());
}

void Steering::set_delay(const std::string& host, std::optional<Duration> delay) {
  dispatcher_.on(partition_of(host), calls::ConfigureQueue{host, QueueSetting::delay, {.delay = delay}});
}

void Steering::set_paused(const std::string& host, bool paused) {
  dispatcher_.on(partition_of(host), calls::ConfigureQueue{host, QueueSetting::pause, {.paused = paused}});
}

std::uint64_t Steering::drop_queue(const std::string& host) {
  calls::EmptyQueue call{host};
  do {
    call = dispatcher_.on(partition_of(host), std::move(call));
  } while (call.has_more);
  return call.removed;
}

std::uint64_t Steering::retry_failures(const std::string& host) {
  // This also commits the failures so far, which the scan has to see.
  dispatcher_.on(partition_of(host), calls::ConfigureQueue{host, QueueSetting::failures});
  return requeue(partition_of(host), [&](const UrlRecord& url) {
    return policy_for(url.fault).retry != Retry::nothing && url.fault != Fault::private_address &&
           UrlView(url.url).authority() == host;
  });
}

std::uint64_t Steering::requeue(std::uint32_t partition,
                                const std::function<bool(const UrlRecord&)>& chosen) {
  const auto lists = dispatcher_.peers().rules().lists();
  std::uint64_t queued = 0;
  dispatcher_.for_each_batch(
      partition,
      [&](const UrlRecord& url) {
        return url.state != UrlState::queued && chosen(url) &&
               lists->judge(UrlView(url.url)) == Verdict::accepted;
      },
      [&](std::vector<Key> urls) {
        queued += dispatcher_.on(partition, calls::Requeue{std::move(urls)}).queued;
      });
  return queued;
}

std::uint64_t Steering::requeue_no_longer_listed() {
  std::uint64_t queued = 0;
  for (std::uint32_t partition = 0; partition < dispatcher_.peers().partitions(); ++partition) {
    const auto manifest = read_manifest(dispatcher_.peers().store(partition));
    if (manifest && manifest->stats.urls.dropped_as_excluded > 0)
      queued += requeue(partition, [](const UrlRecord& url) { return url.fault == Fault::excluded; });
  }
  return queued;
}

std::vector<std::string> Steering::excludes() const {
  // A node that owns no partition has not heard of the changes.
  Rules& rules = dispatcher_.peers().rules();
  if (const auto stored = dispatcher_.peers().store(0).get(Table::settings, exclude_changes_key))
    rules.set_exclude_changes(decode<ExcludeChanges>(*stored));
  return rules.lists()->exclude;
}

void Steering::add_exclude(const std::string& pattern) {
  if (pattern.empty()) throw std::invalid_argument("an empty pattern would exclude every URL");
  const Patterns compiled({pattern});
  if (excludes().size() >= most_excludes)
    throw std::invalid_argument("a crawl can have at most 1,000 excludes");
  dispatcher_.on_each(calls::ChangeExclude{pattern, true, dispatcher_.runtime().now()});
}

std::uint64_t Steering::remove_exclude(const std::string& pattern) {
  const std::vector<std::string> in_force = excludes();
  // One that was removed before may be given again, to finish what a crash has cut short.
  if (std::ranges::count(in_force, pattern) +
          std::ranges::count(dispatcher_.peers().rules().lists()->changes.removed, pattern) ==
      0)
    throw std::invalid_argument("the crawl has no exclude \"" + pattern + '"');
  dispatcher_.on_each(calls::ChangeExclude{pattern, false, dispatcher_.runtime().now()});
  excludes();
  return requeue_no_longer_listed();
}

std::uint64_t Steering::replace_blocklist(std::shared_ptr<const Blocklist> blocklist) {
  Runtime& runtime = dispatcher_.runtime();
  dispatcher_.peers().rules().set_blocklist(std::move(blocklist));
  for (const auto partitions = runtime.partitions().list(); const auto& owned : *partitions) {
    owned->with_partition([](Partition& partition) {
      partition.state().locked([&] { note_changed_lists(partition.state()); });
    });
  }
  runtime.sync();
  return requeue_no_longer_listed();
}

}  // namespace seine
