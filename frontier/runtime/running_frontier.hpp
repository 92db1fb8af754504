#pragma once

#include <functional>
#include <span>

#include "frontier/model/lease.hpp"
#include "frontier/model/link.hpp"
#include "frontier/runtime/explanation.hpp"
#include "frontier/scheduler/host_report.hpp"
#include "frontier/stats/progress.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {

// A frontier that commits by itself, as the crawler and the API use it: a LivePartition on one machine, a
// Node in a cluster. Partition gives the methods' meaning. Any thread may call them. Once a commit has
// failed for good, the verbs throw that failure.
class RunningFrontier {
 public:
  RunningFrontier() = default;
  RunningFrontier(const RunningFrontier&) = delete;
  RunningFrontier& operator=(const RunningFrontier&) = delete;
  // Without `close` this is like a crash: the last changes are lost, and nothing else.
  virtual ~RunningFrontier() = default;

  // It waits only when it is far ahead of the commits.
  std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource source) {
    return offer(seeds, source, {});
  }
  virtual std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource,
                                     std::span<const UrlMetadata>) = 0;
  virtual Leases lease(std::size_t most) = 0;
  virtual void release(const Lease&, const Outcome&) = 0;
  virtual bool complete(const Lease&, const Outcome&, const LinkList&) = 0;
  virtual UrlStates forget(std::span<const std::string> canonical_urls) = 0;
  // Returns once what was offered or forgotten is durable.
  virtual void sync() = 0;

  virtual bool has_seed_list(Key digest) = 0;
  virtual void note_seed_list(Key digest) = 0;
  virtual bool has_seed_at(UrlView) const = 0;

  virtual Time now() const = 0;
  virtual Progress progress() const = 0;
  // Its store is out of reach, and `offer`, `forget` and `sync` would wait until it is back.
  virtual bool waits_for_store() const { return false; }
  virtual std::optional<HostReport> report_host(std::string_view name) const = 0;
  virtual void scan_hosts(const std::function<void(const HostReport&)>& visit) const = 0;
  virtual Explanation explain(std::string_view absolute_url) const = 0;

  // Called on one of the frontier's threads whenever `lease` is worth asking again, as after a commit or a
  // failure. Once this returns, the listener before it is not running.
  virtual void on_commit(std::function<void()> listener) = 0;

  // From now on, calls that wait for a store out of reach soon give up and throw.
  virtual void expect_close() {}
  virtual void close() = 0;
};

}  // namespace seine
