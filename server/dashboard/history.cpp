#include "server/dashboard/history.hpp"

#include <boost/json/parse.hpp>

namespace seine {
namespace {

namespace json = boost::json;
using std::chrono::milliseconds;

constexpr std::uint64_t format_version = 1;
constexpr std::uint64_t longest_ms = 100ULL * 365 * 24 * 3600 * 1000;

// The order is the format: add at the end only.
constexpr std::array columns = {&Sample::elapsed_ms, &Sample::unix_time, &Sample::run,
                                &Sample::accepted,   &Sample::skipped,   &Sample::queued,
                                &Sample::fetched,    &Sample::failed,    &Sample::bytes};

json::array rows_of(const std::deque<Sample>& samples) {
  json::array rows;
  for (const Sample& sample : samples) {
    json::array& row = rows.emplace_back(json::array()).get_array();
    for (const auto column : columns) row.emplace_back(sample.*column);
  }
  return rows;
}

std::deque<Sample> samples_of(const json::array& rows, std::size_t most) {
  if (rows.size() > most) throw std::length_error("too many samples");
  std::deque<Sample> samples;
  for (const json::value& row : rows) {
    Sample& sample = samples.emplace_back();
    for (std::size_t i = 0; i < columns.size(); ++i)
      sample.*columns[i] = row.at(i).to_number<std::uint64_t>();
    if (sample.elapsed_ms > longest_ms) throw std::out_of_range("no such time");
  }
  return samples;
}

}  // namespace

History::History(std::string_view saved) {
  try {
    const json::value all = json::parse(saved);
    if (all.at("version").to_number<std::uint64_t>() == format_version) {
      step_ms_ = std::clamp(all.at("step_ms").to_number<std::uint64_t>(), step_ms_, longest_ms);
      recent_ = samples_of(all.at("recent").as_array(), most_recent);
      whole_ = samples_of(all.at("whole").as_array(), most_whole);
      return;
    }
  } catch (const std::exception&) {
    throw std::runtime_error("it is damaged");
  }
  throw std::runtime_error("it is from a later release");
}

void History::add(const Stats& stats, Time now) {
  if (run_ == 0) {
    run_ = recent_.empty() ? 1 : recent_.back().run + 1;
    skip_to(now);
  }
  const std::uint64_t accepted = stats.links.verdicts[Verdict::accepted];
  const Sample sample{
      .elapsed_ms = static_cast<std::uint64_t>((now - origin_) / milliseconds(1)),
      .unix_time = static_cast<std::uint64_t>(now.time_since_epoch() / std::chrono::seconds(1)),
      .run = run_,
      .accepted = accepted,
      .skipped = stats.links.verdicts.total() - accepted,
      .queued = stats.urls.queued,
      .fetched = stats.urls.fetched,
      .failed = stats.urls.failed,
      .bytes = stats.bytes};
  recent_.push_back(sample);
  if (recent_.size() > most_recent) recent_.pop_front();

  const auto same_span = [this](const Sample& a, const Sample& b) {
    return a.elapsed_ms / step_ms_ == b.elapsed_ms / step_ms_;
  };
  if (whole_.empty() || !same_span(whole_.back(), sample)) whole_.push_back(sample);
  while (whole_.size() > most_whole) {
    step_ms_ *= 2;
    whole_.erase(std::unique(whole_.begin(), whole_.end(), same_span), whole_.end());
  }
}

void History::skip_to(Time now) {
  origin_ = now - milliseconds(recent_.empty() ? 0 : recent_.back().elapsed_ms);
}

json::object History::to_json() const {
  json::object all;
  all["version"] = format_version;
  all["step_ms"] = step_ms_;
  all["recent"] = rows_of(recent_);
  all["whole"] = rows_of(whole_);
  return all;
}

}  // namespace seine
