#include "app/crawl/seed_intake.hpp"

#include <thread>

#include "app/crawl/access.hpp"
#include "app/exit.hpp"
#include "app/settings/file_digest.hpp"
#include "base/quantities.hpp"
#include "crawler/seeds/seed_reader.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t batch_size = 4096;
constexpr std::uint64_t most_lines_shown = 100;
// They wait in memory, since only a seed opens the folder.
constexpr std::uint64_t most_bad_lines_before_a_seed = 250'000;
constexpr std::size_t most_hosts_with_credentials = 1000;

struct TakenBefore : std::exception {};

// Of a list's bytes, and of the settings that decide what becomes of a seed. Nothing for a pipe.
std::optional<Key> digest_of(const std::string& path, const CrawlSettings& run) {
  const FrontierOptions& options = run.frontier;
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing)) return {};
  std::string settings =
      std::to_string(static_cast<int>(options.rules.scope)) + ' ' + std::to_string(options.audit_share);
  for (const std::string& name : options.rules.strip_parameters) settings += ' ' + name;
  // Such headers need each seed's scheme, which a crawl that an earlier release began has not recorded.
  if (!run.crawler.fetching.seed_headers.empty()) settings += " with headers";
  return file_digest(path, Fingerprinter(0)(settings));
}

}  // namespace

void SeedIntake::take_all() {
  for (const std::string& typed : settings_.urls) {
    std::error_code missing;
    if (std::filesystem::is_regular_file(typed, missing)) {
      throw UsageError(printable(typed) +
                       " is a file: give it with --seeds, or write the seed with its https://");
    }
    const std::string url = typed_url(typed);
    if (const auto given = url_credentials(typed)) note_credentials(url, given->first, given->second);
    add({.line = batch_.size() + 1, .url = url});
  }
  list_ = {"command line", "command line"};
  if (!batch_.empty()) finish_list(SeedSource::command_line);
  for (const std::string& path : settings_.seed_lists) take_list(path);
}

void SeedIntake::take_list(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  std::optional<Key> digest;
  const std::uint64_t refused_before = refused_;
  std::uint64_t seeds = 0;
  std::uint64_t bad_lines = 0;
  bool has_credentials = false;
  list_ = {name};

  SeedHandlers handlers;
  SeedRow row;
  handlers.seed_row = [&](std::uint64_t line, std::string_view written) {
    row = {.line = line, .written = std::string(written)};
  };
  handlers.seed = [&](std::string_view url) {
    row.url = url;
    if (row.written == url) row.written.clear();
    add(std::exchange(row, {}));
    if (++seeds == 1) {
      Runtime& frontier = crawl().frontier();  // first, for the folder's settings
      digest = digest_of(path, settings_);
      if (digest) list_ = {name, std::filesystem::weakly_canonical(path), *digest};
      if (digest && frontier.router().has_seed_list(*digest) &&
          !KeptSeedList::is_outdated(crawl().folder(), list_))
        throw TakenBefore();
    }
    if (batch_.size() >= batch_size) flush(SeedSource::list);
  };
  handlers.bad_line = [&](std::uint64_t line, std::string_view text, std::string_view why) {
    if (seeds == 0 && bad_lines == most_bad_lines_before_a_seed)
      throw UsageError(printable(name) + " has no seed in its first " + show_counted(bad_lines, "row"));
    add({.line = line, .written = std::string(text), .refusal = std::string(why)});
    if (seeds > 0 && batch_.size() >= batch_size) flush(SeedSource::list);
    if (++bad_lines > most_lines_shown) return;
    console_.warn(name + ", line " + std::to_string(line) + ": " + std::string(why) + ": " +
                  std::string(text));
  };
  handlers.credentials = [&](std::string_view url, std::string_view user, std::string_view password) {
    has_credentials = true;
    note_credentials(url, user, password);
  };
  try {
    read_seeds(path, handlers);
  } catch (const TakenBefore&) {
    batch_.clear();
    return;
  }
  if (seeds == 0) throw UsageError(printable(name) + " has no seed");
  finish_list(SeedSource::list);

  console_.info(
      "Read " + show_counted(seeds, "seed") + " from " + name +
      (bad_lines > 0 ? "; " + show_counted(bad_lines, "line is not a seed.", "lines are not seeds.") : "."));
  // A later run has to read it again for its passwords, or for seeds that its own rules may allow.
  if (digest && !has_credentials && refused_ == refused_before)
    crawl().frontier().router().note_seed_list(*digest);
}

void SeedIntake::note_credentials(std::string_view url, std::string_view user, std::string_view password) {
  const UrlView seed(url);
  const auto same_host = [&](const Credentials& other) { return other.host == seed.authority(); };
  if (std::any_of(credentials_.begin(), credentials_.end(), same_host)) return;
  if (credentials_.size() == most_hosts_with_credentials)
    throw UsageError("more than 1,000 hosts have seeds with passwords");
  credentials_.push_back(credentials_for(seed, {basic_authentication(user, password)}));
}

void SeedIntake::add(SeedRow row) {
  if (first_seed_.empty()) first_seed_ = row.url;
  batch_.push_back(std::move(row));
}

void SeedIntake::flush(SeedSource source) {
  while (offered_ > 0 && crawl().disk().low()) std::this_thread::sleep_for(200ms);
  std::vector<std::string_view> urls;
  for (const SeedRow& row : batch_) {
    if (!row.url.empty()) urls.push_back(row.url);
  }
  const std::vector<Verdict> verdicts =
      urls.empty() ? std::vector<Verdict>() : crawl().frontier().offer(urls, source);
  auto next = verdicts.begin();
  for (SeedRow& row : batch_) {
    if (row.url.empty()) continue;
    const Verdict verdict = *next++;
    if (verdict == Verdict::accepted || verdict == Verdict::seen) continue;
    row.refusal = name_of(verdict);
    if (++refused_ <= most_lines_shown) console_.warn("The seed " + row.url + " is " + row.refusal + '.');
  }
  if (!kept_rows_) kept_rows_.emplace(crawl().folder(), list_);
  kept_rows_->add(batch_);
  offered_ += urls.size();
  batch_.clear();
  if (console_.status_due(2s)) console_.status("Reading seeds: " + show_count(offered_));
}

void SeedIntake::finish_list(SeedSource source) {
  if (!batch_.empty()) flush(source);
  if (kept_rows_) kept_rows_->finish();
  kept_rows_.reset();
}

}  // namespace seine
