#include "crawler/replay.hpp"

#include <list>
#include <map>

#include "base/ip_address.hpp"
#include "crawler/stored_answer.hpp"
#include "frontier/partition/replay.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

// An answer is archived before its line is made, by a clock that may be a little apart from the log's.
constexpr Duration clock_skew = 2s;
// An answer that so many later ones have passed without a line has none.
constexpr std::size_t most_unmatched = 10'000;
constexpr std::size_t seeds_at_a_time = 4096;

bool is_seed(const Report& line) { return line.depth == 0 && line.via.empty(); }

class Replay {
 public:
  Replay(Partition& partition, const CrawlFolder& folder, const PageReader& reader, ArchivedAnswers answers)
      : partition_(partition), archive_(folder.archive()), reader_(reader), answers_(std::move(answers)) {}

  void run(CrawlLogReader& log) {
    while (const std::optional<Report> line = log.next()) replay_line(*line);
    while (read_ahead()) {
    }
    while (!unmatched_.empty()) replay_oldest_unmatched();
  }

  std::uint64_t pages() const { return pages_; }

  // Takes each line whose answer the archive lacks.
  std::function<void(const PastFetch&, const Outcome&)> on_unarchived;
  // Takes each URL that was fetched, and that neither the log nor any link tells of.
  std::function<void(const std::string&)> on_orphan = [](const std::string&) {};
  std::function<void(std::uint64_t)> on_page = [](std::uint64_t) {};

 private:
  struct Answer : StoredAnswer {
    std::string robots_origin;  // the robots.txt that it may have been asked for as, or on the way from
  };

  void replay_line(const Report& line) {
    PastFetch fetch{.url = line.url, .time = line.time, .logged = true, .depth = line.depth, .via = line.via};
    if (line.outcome.status != 0) {
      std::optional<Answer> answer = take_answer(line);
      if (!answer || !replay_page(fetch, *answer, &line)) on_unarchived(fetch, line.outcome);
    } else if (!line.will_retry) {
      commit_if_full(partition_.state());
      if (const auto lease = lease_past_page(partition_.state(), fetch))
        partition_.complete(*lease, line.outcome, {});
    }
  }

  std::optional<Answer> take_answer(const Report& line) {
    const auto matches = [&](const auto& entry) {
      const Answer& answer = *entry.second;
      return answer.response.outcome.status == line.outcome.status && answer.time <= line.time + clock_skew;
    };
    do {
      const auto [first, end] = by_url_.equal_range(line.url);
      if (const auto found = std::find_if(first, end, matches); found != end) return take(found);
    } while (latest_read_ <= line.time + clock_skew && read_ahead());
    return {};
  }

  // robots.txt has no lines, and is replayed as soon as it is met: its sitemaps come next.
  bool read_ahead() {
    const std::optional<ArchiveLocation> location = answers_.next();
    if (!location) return false;
    std::optional<StoredAnswer> head = read_stored_head(archive_, *location);
    if (!head) return true;
    Answer answer{std::move(*head)};
    latest_read_ = answer.time;
    note_robots_origin(answer);
    if (replay_robots(answer)) return true;
    if (unmatched_.size() == most_unmatched) replay_oldest_unmatched();
    const auto place = unmatched_.insert(unmatched_.end(), std::move(answer));
    by_url_.emplace(place->url, place);
    return true;
  }

  void note_robots_origin(Answer& answer) {
    const UrlView url(answer.url);
    if (auto redirect = robots_redirects_.extract(answer.url)) {
      answer.robots_origin = std::move(redirect.mapped());
    } else if (url.target() == "/robots.txt") {
      answer.robots_origin = answer.url;
    }
    if (answer.robots_origin.empty() || answer.response.location.empty()) return;
    if (const auto target = canonical_url(answer.response.location, &url))
      robots_redirects_.emplace(*target, answer.robots_origin);
  }

  bool replay_robots(Answer& answer) {
    if (answer.robots_origin.empty()) return false;
    const std::optional<std::string> body = read_stored_body(archive_, answer);
    if (!body) return false;
    auto lease =
        lease_past_robots(partition_.state(), UrlView(answer.robots_origin), {answer.url, answer.time});
    // The redirect that leads here may be from before this replay begins, or may never have been followed.
    if (!lease && UrlView(answer.url).target() == "/robots.txt")
      lease = lease_past_robots(partition_.state(), UrlView(answer.url), {answer.url, answer.time});
    if (lease) complete(std::move(*lease), answer, *body, nullptr);
    return lease.has_value();
  }

  void replay_oldest_unmatched() {
    Answer answer = take(by_url_.lower_bound(unmatched_.front().url));
    if (!answer.robots_origin.empty()) {
      find_seed_behind(UrlView(answer.robots_origin));
    } else if (!has_url(partition_.state(), answer.url)) {
      on_orphan(answer.url);
    }
    if (replay_robots(answer)) return;
    replay_page({answer.url, answer.time}, answer, nullptr);
  }

  // Nothing has linked this host so far, so its robots.txt was asked for on behalf of a seed.
  void find_seed_behind(UrlView robots) {
    if (partition_.reader().report_host(robots.authority())) return;
    const auto seed = std::ranges::find_if(unmatched_, [&](const Answer& later) {
      return later.robots_origin.empty() && UrlView(later.url).origin() == robots.origin();
    });
    if (seed != unmatched_.end()) on_orphan(seed->url);
  }

  // False if the body cannot be read.
  bool replay_page(PastFetch fetch, Answer& answer, const Report* line) {
    fetch.archive = answer.response.outcome.archive;
    fetch.unchanged = answer.response.outcome.status == 304;
    commit_if_full(partition_.state());
    std::optional<Lease> lease = lease_past_page(partition_.state(), fetch);
    if (!lease) return true;
    const std::optional<std::string> body = read_stored_body(archive_, answer);
    if (!body) {
      partition_.complete(*lease, {.fault = Fault::deferred}, {});  // so the URL stays queued
      return false;
    }
    // A seed has reached a private address only because the user named it.
    const auto address = IpAddress::parse(answer.response.outcome.address);
    if (line != nullptr && is_seed(*line) && address && !address->is_public())
      trust_host(partition_.state(), UrlView(answer.url));
    complete(std::move(*lease), answer, *body, line);
    on_page(++pages_);
    return true;
  }

  void complete(Lease lease, Answer& answer, std::string_view body, const Report* line) {
    Visit visit{std::move(lease), std::move(answer.response)};
    Outcome& outcome = visit.response.outcome;
    outcome.bytes = body.size();
    outcome.logged = line != nullptr;
    reader_.read(visit, body, links_);
    partition_.complete(visit.lease, outcome, links_);
  }

  using ByUrl = std::multimap<std::string, std::list<Answer>::iterator>;  // the oldest of each URL first

  Answer take(ByUrl::iterator entry) {
    Answer answer = std::move(*entry->second);
    unmatched_.erase(entry->second);
    by_url_.erase(entry);
    return answer;
  }

  Partition& partition_;
  const std::filesystem::path archive_;
  const PageReader& reader_;
  ArchivedAnswers answers_;
  Time latest_read_;
  std::list<Answer> unmatched_;  // read, and not met in the log yet
  ByUrl by_url_;
  std::multimap<std::string, std::string> robots_redirects_;  // to be followed: target, and origin
  LinkList links_;
  std::uint64_t pages_ = 0;
};

// All seeds come first, since together they make the scope.
void offer_logged_seeds(Partition& partition, CrawlLogReader log) {
  std::set<std::string> known;
  std::vector<std::string> seeds;
  const auto offer = [&] {
    partition.offer(std::vector<std::string_view>(seeds.begin(), seeds.end()), SeedSource::list);
    commit_if_full(partition.state());
    seeds.clear();
    known.clear();
  };
  while (const std::optional<Report> line = log.next()) {
    if (!is_seed(*line) || has_url(partition.state(), line->url) || !known.insert(line->url).second) continue;
    seeds.push_back(line->url);
    if (seeds.size() == seeds_at_a_time) offer();
  }
  offer();
}

}  // namespace

std::uint64_t replay_uncommitted(Partition& partition, CrawlFiles& files, const CrawlFolder& folder,
                                 const PageReader& reader) {
  CrawlFiles::Repeats repeats;
  Replay replay(partition, folder, reader, files.uncommitted_answers());
  replay.on_unarchived = [&](const PastFetch& fetch, const Outcome& outcome) {
    repeats.emplace(fetch.url, outcome.status);
  };
  CrawlLogReader log = files.uncommitted_lines();
  replay.run(log);
  // The mark moves on only once the store has all of this, and before the run adds to the files.
  commit(partition.state());
  files.end_replay(std::move(repeats));
  commit_mark(partition.state());
  return replay.pages();
}

Replayed replay_all(Partition& partition, const CrawlFolder& folder, const PageReader& reader,
                    const std::function<void(std::uint64_t)>& on_page) {
  offer_logged_seeds(partition, {folder.log(), 0});
  Replay replay(partition, folder, reader, ArchivedAnswers(folder.archive()));
  replay.on_page = on_page;
  replay.on_unarchived = [&](const PastFetch& fetch, const Outcome&) {
    commit_if_full(partition.state());
    accept_past_url(partition.state(), fetch);
  };
  replay.on_orphan = [&](const std::string& url) {
    partition.offer(std::array<std::string_view, 1>{url}, SeedSource::list);
  };
  CrawlLogReader log(folder.log(), 0);
  replay.run(log);
  return {replay.pages(), log.bad_lines()};
}

}  // namespace seine
