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

constexpr std::size_t most_lines = 100'000;
constexpr std::size_t batch_size = 4096;
constexpr std::size_t examples_per_reason = 3;
constexpr std::size_t most_repeats_looked_up = 1000;

// A running crawl takes no further credentials, and without them the seed would only be refused by its site.
constexpr std::string_view has_password = "has a password, which only the command line or --seeds can give";

class SeedForm {
 public:
  explicit SeedForm(std::string_view text) {
    std::vector<std::string_view> lines;
    for (std::string_view rest = text; !rest.empty();) {
      if (lines.size() == most_lines)
        throw HttpError(413, "the box takes " + show_count(most_lines) + " lines at a time");
      lines.push_back(ascii::take_until(rest, '\n'));
    }
    bool with_password = false;
    SeedHandlers handlers;
    handlers.credentials = [&](auto...) { with_password = true; };
    handlers.seed = [&](std::string_view url) {
      if (!std::exchange(with_password, false)) {
        seeds_.emplace_back(url);
        return;
      }
      const std::string hidden = std::string(url).insert(url.find("://") + 3, "***@");
      keep(hidden, hidden, has_password);
    };
    handlers.bad_line = [&](std::uint64_t number, std::string_view excerpt, std::string_view why) {
      const std::string_view line = number <= lines.size() ? lines[number - 1] : excerpt;
      keep(may_have_password(line) ? excerpt : line, excerpt, why);
    };
    read_pasted_seeds(text, handlers);
  }

  void offer_to(Runtime& frontier) {
    for (std::size_t first = 0; first < seeds_.size(); first += batch_size) {
      const auto batch = std::span(seeds_).subspan(first, std::min(batch_size, seeds_.size() - first));
      const std::vector<std::string_view> urls(batch.begin(), batch.end());
      const std::vector<Verdict> verdicts = frontier.offer(urls, SeedSource::person);
      for (std::size_t i = 0; i < batch.size(); ++i) note(frontier, batch[i], verdicts[i]);
    }
  }

  HttpReply reply() && {
    json::object all;
    all["added"] = added_;
    all["tried_again"] = tried_again_;
    all["reasons"] = std::move(reasons_);
    all["kept"] = kept_;
    return {json::serialize(all)};
  }

 private:
  // As in "user:secret@", and not in "https://example.org/@name".
  static bool may_have_password(std::string_view line) {
    const std::size_t at = line.rfind('@');
    const std::size_t slashes = line.find("://");
    return at != ascii::npos && line.find(':', slashes < at ? slashes + 1 : 0) < at;
  }

  void note(Runtime& frontier, const std::string& url, Verdict verdict) {
    if (verdict == Verdict::accepted) {
      ++added_;
    } else if (verdict != Verdict::seen) {
      keep(url, url, words_for(verdict));
    } else if (++repeats_ <= most_repeats_looked_up && got_no_answer(frontier.reader().explain(url).record)) {
      frontier.forget({&url, 1});
      ++tried_again_;
    } else {
      count(words_for(verdict), url);
    }
  }

  static bool got_no_answer(const UrlRecord& record) {
    return record.state == UrlState::failed ||
           (record.state == UrlState::dropped && record.fault == Fault::robots_unavailable);
  }

  void keep(std::string_view line, std::string_view excerpt, std::string_view why) {
    kept_.append(kept_.empty() ? "" : "\n").append(line);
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
  std::uint64_t tried_again_ = 0;
  std::uint64_t repeats_ = 0;
  json::object reasons_;
  std::string kept_;
};

}  // namespace

HttpReply add_pasted_seeds(const LiveCrawl& crawl, const HttpRequest& request) try {
  const json::value body = parse_body(request.body);
  const json::value* text = body.is_object() ? member(body.get_object(), "text") : nullptr;
  if (text == nullptr || !text->is_string()) throw HttpError(400, R"(send {"text": "..."})");
  SeedForm form(text->get_string());
  change_durably(crawl, [&] { form.offer_to(crawl.frontier); });
  return std::move(form).reply();
} catch (const UsageError& unclear) {
  throw HttpError(400, unclear.what());
}

}  // namespace seine
