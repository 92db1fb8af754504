// The schedule of a continuous crawl. The caller locks.
//
//   settled -> the partition's timing wheel -> its host's lane of revisits -> requeued and leased at once
//
// A URL stays settled on the way, so the statistics, the budgets and the exports are those of a finished
// crawl. An entry counts only while its due time is the one in the URL's record, so none has to be taken
// back.
#pragma once

#include "frontier/queue/host_table.hpp"
#include "frontier/queue/url_queues.hpp"

namespace seine {

class Revisits {
 public:
  Revisits(RevisitSchedule& wheel, RevisitBounds bounds, HostTable& hosts, UrlQueues& queues)
      : wheel_(wheel), bounds_(bounds), hosts_(hosts), queues_(queues) {}

  // Zero unless the crawl is continuous.
  RevisitBounds bounds() const { return bounds_; }

  // These three change the record, which the caller stores.
  // The next visit comes one interval after the last, or after `from`. A URL that is not to have one gets
  // none.
  void schedule(UrlRecord&, std::optional<Time> from = {});
  // Whether a sitemap's word that the page was modified at this time is news.
  static bool is_news(const UrlRecord&, Time modified);
  // Then the next visit comes as soon as the least interval allows.
  void bring_forward(UrlRecord&, Time modified);

  // Moves some of the URLs whose time has come to their hosts, and calls `moved` with each host.
  void release(Time now, const std::function<void(Host&)>& moved);
  // No URL is due before this.
  Time next_due() const { return bounds_.is_set() ? UrlQueues::due(wheel_, UINT32_MAX) : never; }

  // Whether an entry from a host's lane of revisits still counts.
  static bool stands(const QueueEntry& entry, const UrlRecord& record) {
    return record.state != UrlState::queued && record.history.due == entry.metadata.due;
  }

 private:
  void set_due(UrlRecord&, Time);

  RevisitSchedule& wheel_;
  const RevisitBounds bounds_;
  HostTable& hosts_;
  UrlQueues& queues_;
};

}  // namespace seine
