#include "app/crawl/seed_intake.hpp"

#include <thread>

#include "app/crawl/access.hpp"
#include "app/exit.hpp"
#include "app/pipeline.hpp"
#include "app/settings/file_digest.hpp"
#include "base/quantities.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "server/stats/stats_model.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t max_warnings = 100;
// They wait in memory, since only a seed opens the crawl's directory.
constexpr std::uint64_t max_bad_lines_before_a_seed = 250'000;
constexpr std::size_t max_hosts_with_credentials = 1000;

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
  if (options.rules.keeps_routes()) settings += " with routes";
  return file_digest(path, Fingerprinter(0)(settings));
}

// Parses the rest of a list in parallel, and visits its rows in order, a batch at a time.
void for_each_seed_batch(SeedReader& reader, const std::function<void(std::span<SeedRow>)>& visit) {
  constexpr std::size_t bytes_per_batch = 256 << 10;
  // A row keeps its memory for the next batch, unless it is longer than this.
  constexpr std::size_t usual_row_bytes = 1000;
  struct Rows {
    std::vector<RawSeedRow> raw;
    std::vector<SeedRow> parsed;
    std::size_t count = 0;
    bool has_long_row = false;
  };
  const auto read = [&](Rows& rows) {
    if (rows.has_long_row) rows = {};
    rows.count = 0;
    for (std::size_t bytes = 0; bytes < bytes_per_batch; ++rows.count) {
      if (rows.count == rows.raw.size()) rows.raw.emplace_back();
      RawSeedRow& row = rows.raw[rows.count];
      if (!reader.next(row)) break;
      bytes += sizeof row + row.text.size();
      rows.has_long_row |= row.text.size() > usual_row_bytes;
    }
    return rows.count > 0;
  };
  const auto parse = [&](Rows& rows) {
    rows.parsed.resize(rows.raw.size());
    for (const RawSeedRow& raw : std::span(rows.raw).first(std::exchange(rows.count, 0)))
      rows.count += reader.parse(raw, rows.parsed[rows.count]) ? 1 : 0;
  };
  Pipeline<Rows>().run(read, parse, [&](Rows& rows) { visit(std::span(rows.parsed).first(rows.count)); });
}

}  // namespace

void SeedIntake::take_all() {
  list_ = {.name = {"command line", "command line"}};
  for (const std::string& typed : settings_.urls) {
    std::error_code missing;
    if (std::filesystem::is_regular_file(typed, missing)) {
      throw UsageError(printable(typed) +
                       " is a file. Use --seeds to read it, or add https:// if it is a host name");
    }
    note(first_rows_.emplace_back(SeedRow{
        .line = first_rows_.size() + 1, .url = typed_url(typed), .credentials = url_credentials(typed)}));
  }
  offer(first_rows_, SeedSource::command_line);
  finish_list();
  for (const std::string& path : settings_.seed_lists) read_list(path);
}

void SeedIntake::read_list(const std::string& path) {
  SeedReader reader(path);
  const std::string& name = reader.name();
  list_ = {.name = {name}};
  for (RawSeedRow raw; list_.seeds == 0;) {
    if (!reader.next(raw)) throw UsageError(printable(name) + " has no seeds");
    if (list_.bad_lines == max_bad_lines_before_a_seed)
      throw UsageError(printable(name) + " has no seeds in its first " + show_count(list_.bad_lines) +
                       " rows");
    if (SeedRow row; reader.parse(raw, row)) note(first_rows_.emplace_back(std::move(row)));
  }

  Runtime& frontier = crawl().frontier();  // first, since it completes the settings
  const std::optional<Key> digest = digest_of(path, settings_);
  if (digest) list_.name = {name, std::filesystem::weakly_canonical(path), *digest};
  if (digest && frontier.router().has_seed_list(*digest) &&
      !StoredSeedList::is_outdated(crawl().folder(), list_.name))
    return first_rows_.clear();

  const std::uint64_t refused_before = refused_;
  offer(first_rows_, SeedSource::parsed_list);
  for_each_seed_batch(reader, [this](std::span<SeedRow> rows) {
    for (const SeedRow& row : rows) note(row);
    offer(rows, SeedSource::parsed_list);
  });
  finish_list();
  console_.info("Read " + show_counted(list_.seeds, "seed") + " from " + name +
                (list_.bad_lines > 0 ? "; skipped " + show_counted(list_.bad_lines, "invalid line") : "") +
                '.');
  // A later run has to read it again for its passwords, or for seeds that its own rules may allow.
  if (digest && !list_.has_credentials && refused_ == refused_before)
    frontier.router().note_seed_list(*digest);
}

void SeedIntake::note(const SeedRow& row) {
  if (!row.url.empty()) {
    ++list_.seeds;
  } else if (++list_.bad_lines <= max_warnings) {
    console_.warn(list_.name.shown + ", line " + std::to_string(row.line) + ": " + row.refusal + ": " +
                  row.written);
  }
  if (row.credentials) add_credentials(UrlView(row.url), row.credentials->first, row.credentials->second);
  if (first_seed_.empty()) first_seed_ = row.url;
}

void SeedIntake::add_credentials(UrlView seed, std::string_view user, std::string_view password) {
  list_.has_credentials = true;
  const auto same_host = [&](const Credentials& other) { return other.host == seed.authority(); };
  if (std::ranges::any_of(credentials_, same_host)) return;
  if (credentials_.size() == max_hosts_with_credentials)
    throw UsageError("seeds with passwords are limited to 1,000 hosts");
  credentials_.push_back(credentials_for(seed, {basic_authentication(user, password)}));
}

void SeedIntake::offer(std::span<SeedRow> rows, SeedSource source) {
  if (rows.empty()) return;
  while (offered_ > 0 && crawl().disk().low()) std::this_thread::sleep_for(200ms);
  std::vector<std::string_view> urls;
  urls.reserve(rows.size());
  for (const SeedRow& row : rows) {
    if (!row.url.empty()) urls.push_back(row.url);
  }
  const std::vector<Verdict> verdicts =
      urls.empty() ? std::vector<Verdict>() : crawl().frontier().offer(urls, source);
  auto next = verdicts.begin();
  for (SeedRow& row : rows) {
    if (row.url.empty()) continue;
    const Verdict verdict = *next++;
    if (verdict == Verdict::accepted || verdict == Verdict::seen) continue;
    row.refusal = name_of(verdict);
    if (++refused_ <= max_warnings)
      console_.warn("Skipped the seed " + row.url + ": " + std::string(words_for(verdict)) + '.');
  }
  if (!row_writer_) row_writer_.emplace(crawl().folder(), list_.name);
  row_writer_->add(rows);
  offered_ += urls.size();
  if (console_.status_due(2s)) console_.status("Reading seeds: " + show_count(offered_));
}

void SeedIntake::finish_list() {
  first_rows_.clear();
  if (row_writer_) row_writer_->finish();
  row_writer_.reset();
}

}  // namespace seine
