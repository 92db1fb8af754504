#include "server/dashboard/seed_form.hpp"

#include <boost/json/serialize.hpp>

#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "server/http/api.hpp"
#include "server/http/request_json.hpp"
#include "server/stats/stats_model.hpp"

namespace seine {
namespace {

namespace json = boost::json;

constexpr std::size_t max_lines = 100'000;
constexpr std::size_t batch_size = 4096;
constexpr std::size_t examples_per_reason = 3;
constexpr std::size_t max_repeats_looked_up = 1000;

// A running crawl takes no further credentials, and without them the seed would only be refused by its site.
constexpr std::string_view has_password = "has a password; add it on the command line or with --seeds";

class SeedForm {
 public:
  explicit SeedForm(std::string_view text) {
    SeedReader reader(TextFile::Pasted{text});
    for (RawSeedRow raw; reader.next(raw);) {
      if (raw.line > max_lines)
        throw HttpError(413, "add at most " + show_count(max_lines) + " lines at a time");
      SeedRow row;
      if (!reader.parse(raw, row)) continue;
      if (row.url.empty()) {
        reject(may_have_password(raw.text) ? row.written : raw.text, row.written, row.refusal);
      } else if (row.credentials) {
        row.url.insert(row.url.find("://") + 3, "***@");
        reject(row.url, row.url, has_password);
      } else {
        seeds_.push_back(std::move(row.url));
      }
    }
  }

  void offer_to(Runtime& frontier) {
    for (std::size_t first = 0; first < seeds_.size(); first += batch_size) {
      const auto batch = std::span(seeds_).subspan(first, std::min(batch_size, seeds_.size() - first));
      const std::vector<std::string_view> urls(batch.begin(), batch.end());
      const std::vector<Verdict> verdicts = frontier.offer(urls, SeedSource::person);
      for (std::size_t i = 0; i < batch.size(); ++i) record(frontier, batch[i], verdicts[i]);
    }
  }

  HttpReply reply() && {
    json::object all;
    all["added"] = added_;
    all["tried_again"] = retried_;
    all["reasons"] = std::move(reasons_);
    all["kept"] = rejected_;
    return {json::serialize(all)};
  }

 private:
  // As in "user:secret@", and not in "https://example.org/@name".
  static bool may_have_password(std::string_view line) {
    const std::size_t at = line.rfind('@');
    const std::size_t slashes = line.find("://");
    return at != ascii::npos && line.find(':', slashes < at ? slashes + 1 : 0) < at;
  }

  void record(Runtime& frontier, const std::string& url, Verdict verdict) {
    if (verdict == Verdict::accepted) {
      ++added_;
    } else if (verdict != Verdict::seen) {
      reject(url, url, words_for(verdict));
    } else if (++repeats_ <= max_repeats_looked_up &&
               got_no_response(frontier.reader().explain(url).record)) {
      frontier.forget({&url, 1});
      ++retried_;
    } else {
      count(words_for(verdict), url);
    }
  }

  static bool got_no_response(const UrlRecord& record) {
    return record.state == UrlState::failed ||
           (record.state == UrlState::dropped && record.fault == Fault::robots_unavailable);
  }

  void reject(std::string_view line, std::string_view excerpt, std::string_view why) {
    rejected_.append(rejected_.empty() ? "" : "\n").append(line);
    count(why, excerpt);
  }

  void count(std::string_view why, std::string_view example) {
    json::value& reason = reasons_[why];
    if (reason.is_null()) reason = json::object{{"count", 0}, {"examples", json::array()}};
    ++reason.at("count").as_int64();
    if (json::array& examples = reason.at("examples").as_array(); examples.size() < examples_per_reason)
      examples.emplace_back(printable(example));
  }

  std::vector<std::string> seeds_;
  std::uint64_t added_ = 0;
  std::uint64_t retried_ = 0;
  std::uint64_t repeats_ = 0;
  json::object reasons_;
  std::string rejected_;
};

}  // namespace

HttpReply add_pasted_seeds(const LiveCrawl& crawl, const HttpRequest& request) try {
  const json::value body = parse_body(request.body);
  const json::value* text = body.is_object() ? member(body.get_object(), "text") : nullptr;
  if (text == nullptr || !text->is_string()) throw HttpError(400, R"(the body must be {"text": "..."})");
  SeedForm form(text->get_string());
  change_durably(crawl, [&] { form.offer_to(crawl.frontier); });
  return std::move(form).reply();
} catch (const UsageError& error) {
  throw HttpError(400, error.what());
}

}  // namespace seine
