#include "app/crawl/steering_requests.hpp"

#include <boost/json/parse.hpp>
#include <fstream>
#include <sstream>

#include "app/cluster/shared_settings.hpp"
#include "base/append_file.hpp"
#include "base/parse_number.hpp"
#include "base/quantities.hpp"
#include "frontier/cluster/cluster_reader.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Then come the path, or in a reply the status, on a line of its own, and the body.
constexpr std::string_view steering_format = "seine steering 1";

// Empty for a file of another format.
std::pair<std::string, std::string> read_steering_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string format;
  std::string head;
  std::ostringstream body;
  if (!std::getline(file, format) || format != steering_format || !std::getline(file, head)) return {};
  body << file.rdbuf();
  return {head, body.str()};
}

void write_steering_file(const fs::path& path, std::string_view head, std::string_view body) {
  replace_file(path, fmt::format("{}\n{}\n{}", steering_format, head, body));
}

// Oldest first.
std::set<fs::path> steering_files(const CrawlFolder& folder, std::string_view extension) {
  std::set<fs::path> paths;
  for (const fs::directory_entry& file : fs::directory_iterator(folder.state())) {
    if (file.path().extension() == extension) paths.insert(file.path());
  }
  return paths;
}

fs::path reply_path(fs::path request) { return request.replace_extension(".reply"); }

}  // namespace

std::optional<HttpReply> send_steering_request(const CrawlFolder& folder, std::string_view path,
                                               std::string_view body) {
  const fs::path request =
      folder.state() /
      fmt::format("steer-{}-{}.request", SystemClock().now().time_since_epoch().count(), getpid());
  write_steering_file(request, path, body);
  // The reply is written before the request is removed.
  while (FolderLock::is_held(folder.state()) && fs::exists(request)) std::this_thread::sleep_for(20ms);
  if (!fs::exists(reply_path(request))) return {};
  auto [status, text] = read_steering_file(reply_path(request));
  fs::remove(reply_path(request));
  return HttpReply{.body = std::move(text), .status = parse_number<int>(status).value_or(500)};
}

Steerer::Steerer(OpenCrawl& crawl, const CrawlSettings& settings, RunControl& control, Console& console)
    : crawl_(crawl),
      settings_(settings),
      console_(console),
      steered_{crawl.dispatcher(), control, [this] { return reload_blocklist(); }},
      routes_(steering_routes(steered_)) {
  for (Route& route : routes_) {
    if (route.method != "POST") continue;
    route.answer = [this, steer = std::move(route.answer)](const HttpRequest& request) {
      HttpReply reply = steer(request);
      console_.info(std::string(boost::json::parse(reply.body).at("text").as_string()));
      return reply;
    };
  }
  for (const fs::path& unread : steering_files(crawl.folder(), ".reply")) fs::remove(unread);
}

Steerer::~Steerer() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  stopped_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Steerer::start() {
  answer_requests();
  const ExcludeChanges changes = crawl_.frontier().peers().rules().lists()->changes;
  if (!changes.added.empty())
    console_.info(fmt::format("Excluded by `seine steer`: {}", fmt::join(changes.added, " ")));
  for (const std::string& pattern : settings_.frontier.rules.exclude) {
    if (std::ranges::count(changes.removed, pattern) > 0)
      console_.warn("--exclude " + pattern +
                    " was removed during an earlier run. To restore it, use `seine steer`.");
  }
  if (const std::uint64_t paused = crawl_.frontier().reader().progress().paused_hosts) {
    console_.warn("The crawl waits for " + show_counted(paused, "paused host") +
                  ". To resume one, use `seine steer DIR resume HOST`.");
  }
  thread_ = std::thread([this] {
    for (std::unique_lock lock(mutex_); !stopped_.wait_for(lock, 200ms, [&] { return stopping_; });) {
      try {
        answer_requests();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // The directory is full or gone, which the run meets too.
      }
    }
  });
}

void Steerer::answer_requests() {
  for (const fs::path& file : steering_files(crawl_.folder(), ".request")) {
    auto [path, body] = read_steering_file(file);
    const auto route = std::ranges::find(routes_, path, &Route::path);
    const HttpReply reply = route == routes_.end()
                                ? error_reply(400, "the request is unreadable, or from a later release")
                                : reply_of(*route, {.body = std::move(body)});
    // The run is ending or Redis is away, so it stays for later.
    if (reply.status == 503 || reply.status == 409) return;
    if (reply.status != 200)
      console_.warn("`seine steer` has failed: " +
                    std::string(boost::json::parse(reply.body).at("error").as_string()));
    write_steering_file(reply_path(file), std::to_string(reply.status), reply.body);
    fs::remove(file);
  }
}

std::string Steerer::reload_blocklist() {
  if (settings_.blocklists.empty()) throw UsageError("this crawl has no --blocklist");
  const std::scoped_lock one_at_a_time(reloading_);
  std::shared_ptr<const Blocklist> blocklist;
  try {
    blocklist = open_blocklist(settings_, crawl_.folder(), console_);
  } catch (const std::exception& error) {
    throw UsageError(error.what() + std::string(". The earlier blocklist stays in force"));
  }
  const std::string text =
      "The blocklist now has " + show_counted(blocklist->entries(), "entry", "entries") + '.';
  if (const ClusterReader* cluster = crawl_.cluster())
    cluster->registry().change_setting(cluster->record(), blocklist_setting(settings_));
  return text + requeued_text(Steering(crawl_.dispatcher()).replace_blocklist(std::move(blocklist)));
}

}  // namespace seine
