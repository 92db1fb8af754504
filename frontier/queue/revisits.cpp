#include "frontier/queue/revisits.hpp"

namespace seine {

void Revisits::schedule(UrlRecord& record, std::optional<Time> from) {
  // robots.txt may change its mind. The other reasons to drop a URL are the operator's, and end the visits
  // only of one that has never had an answer.
  const bool is_ruled_out =
      record.status == 0 && (record.fault == Fault::private_address || record.fault >= Fault::excluded);
  if (!bounds_.is_set() || is_ruled_out) {
    record.history.due = {};
    return;
  }
  record.history.interval = std::clamp(record.history.interval, bounds_.least, bounds_.most);
  set_due(record, from.value_or(record.time) + record.history.interval);
}

bool Revisits::is_news(const UrlRecord& record, Time modified) {
  return record.state != UrlState::queued && record.history.due != Time() && modified > record.time &&
         modified != record.history.announced;
}

void Revisits::bring_forward(UrlRecord& record, Time modified) {
  record.history.announced = modified;
  set_due(record, std::min(record.history.due, record.time + bounds_.least));
}

void Revisits::set_due(UrlRecord& record, Time due) {
  if (std::exchange(record.history.due, due) != due)
    queues_.push(wheel_, {.target = record.url, .metadata = {.due = due}});
}

void Revisits::release(Time now, const std::function<void(Host&)>& moved) {
  constexpr int most_steps = 500;  // bounds how long the lock is held
  for (int step = 0; step < most_steps && next_due() <= now; ++step) {
    const std::optional<QueueEntry> entry = queues_.pop_due(wheel_, UINT32_MAX, now);
    if (!entry) return;
    const UrlView url(entry->target);
    Host& host = hosts_.find_or_add(url.authority(), false);
    queues_.push(host.record, {.secure = url.secure(),
                               .target = std::string(url.with_route_in_target().target()),
                               .revisit = Revisit::scheduled,
                               .metadata = entry->metadata});
    hosts_.touch(host);
    moved(host);
  }
}

}  // namespace seine
