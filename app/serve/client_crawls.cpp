#include "app/serve/client_crawls.hpp"

#include <spdlog/common.h>

#include <thread>

#include "app/crawl/client_crawl_folders.hpp"
#include "base/quantities.hpp"
#include "frontier/cluster/cluster_reader.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

// Of the server's settings, only those for the filter, the delay, the disk and the cluster apply.
CrawlSettings settings_of_client_crawl(const CrawlSettings& server, const CrawlFolder& folder) {
  CrawlSettings settings = default_crawl_settings();
  settings.command = Command::serve;
  settings.disk_reserve = server.disk_reserve;
  settings.cluster = server.cluster;
  settings.cluster.name += '/' + folder.path.filename().string();
  FrontierOptions& frontier = settings.frontier;
  set_for_outside_clients(frontier);
  frontier.client_queues = true;
  frontier.audit_share = 1;
  frontier.filter = server.frontier.filter;
  frontier.politeness.delay = server.frontier.politeness.delay;
  return settings;
}

}  // namespace

struct ClientCrawls::Crawl {
  Crawl(const ClientCrawls& all, const std::string& id, const CrawlFolder& folder)
      : settings(settings_of_client_crawl(all.settings_, folder)),
        stored(folder, settings, all.console_, all.hooks_),
        calls(ClientCrawl::on(stored.dispatcher())),
        dashboard(stored.live(all.control_, settings, RunKind::client_queues), nullptr,
                  [&console = all.console_](const std::string& why) { console.warn(why); }),
        view{id, dashboard.crawl(), dashboard.routes()} {}

  void close() {
    dashboard.close();
    stored.close();
  }

  const CrawlSettings settings;
  OpenCrawl stored;
  const std::unique_ptr<ClientCrawl> calls;
  Dashboard dashboard;
  const OtherCrawl view;
};

ClientCrawls::ClientCrawls(OpenCrawl& own, const CrawlSettings& settings, RunControl& control,
                           NodeHooks hooks, Console& console)
    : own_(own), settings_(settings), control_(control), hooks_(std::move(hooks)), console_(console) {
  if (own_.cluster() != nullptr) {
    follow_cluster();
    return;
  }
  std::filesystem::remove_all(own_.folder().client_crawls() / ".deleted");
  for (const std::string& id : client_crawl_ids(own_.folder())) start(id);
}

ClientCrawls::~ClientCrawls() = default;

std::shared_ptr<ClientCrawls::Crawl> ClientCrawls::listed(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = listed_.find(id);
  return found == listed_.end() ? nullptr : found->second;
}

ClientCrawls::Crawls ClientCrawls::all_listed() const {
  const std::scoped_lock lock(mutex_);
  return listed_;
}

// The caller holds `changing_`.
std::shared_ptr<ClientCrawls::Crawl> ClientCrawls::start(const std::string& id) {
  std::unique_lock lock(mutex_);
  listed_.insert(unlisted_.extract(id));
  if (listed_.contains(id)) return listed_[id];
  lock.unlock();
  const CrawlFolder folder = client_crawl_folder(own_.folder(), id);
  const auto crawl = std::make_shared<Crawl>(*this, id, CrawlFolder{create_folders(folder.path)});
  lock.lock();
  return listed_[id] = crawl;
}

void ClientCrawls::follow_cluster() {
  if (own_.cluster() == nullptr) return;
  const std::scoped_lock one_at_a_time(changing_);
  const std::vector<std::string> ids = own_.cluster()->registry().client_crawls();
  for (const std::string& id : ids) start(id);
  for (const auto& [id, crawl] : all_listed()) {
    const std::scoped_lock lock(mutex_);
    if (std::ranges::count(ids, id) == 0) unlisted_.insert(listed_.extract(id));
  }
}

void ClientCrawls::close_unlisted() {
  const std::scoped_lock one_at_a_time(changing_);
  for (auto entry = unlisted_.begin(); entry != unlisted_.end();) {
    if (entry->second.use_count() > 1) {
      ++entry;
      continue;
    }
    const CrawlFolder folder = entry->second->stored.folder();
    unlisted_.extract(entry++).mapped()->close();
    std::filesystem::remove_all(folder.path);
  }
}

bool ClientCrawls::watch() {
  if (const Time now = own_.frontier().now(); now >= next_look_ && !own_.frontier().waits_for_store()) {
    next_look_ = now + 500ms;
    try {
      follow_cluster();
      close_unlisted();
    } catch (const StoreUnavailable&) {  // NOLINT(bugprone-empty-catch): the next look tries again
    }
  }
  bool has_work = false;
  for (const auto& [id, crawl] : all_listed()) {
    crawl->stored.frontier().tasks().rethrow_failure();
    const UrlStats urls = crawl->stored.stats().urls;
    has_work |= urls.queued + urls.in_flight > 0;
  }
  return has_work;
}

void ClientCrawls::expect_close() {
  for (const auto& [id, crawl] : all_listed()) crawl->stored.frontier().expect_close();
}

void ClientCrawls::close() {
  Crawls all = all_listed();
  all.insert(unlisted_.begin(), unlisted_.end());
  for (const auto& [id, crawl] : all) crawl->close();
}

OtherCrawls ClientCrawls::views() const {
  OtherCrawls views;
  for (const auto& [id, crawl] : all_listed()) views.emplace_back(crawl, &crawl->view);
  return views;
}

std::vector<std::string> ClientCrawls::ids() {
  follow_cluster();
  std::vector<std::string> ids;
  for (const auto& [id, crawl] : all_listed()) ids.push_back(id);
  return ids;
}

std::shared_ptr<ClientCrawl> ClientCrawls::find(const std::string& id) {
  if (!listed(id)) follow_cluster();
  const auto crawl = listed(id);
  return {crawl, crawl ? crawl->calls.get() : nullptr};
}

std::shared_ptr<ClientCrawl> ClientCrawls::open(const std::string& id) {
  auto crawl = listed(id);
  if (!crawl) {
    client_crawl_folder(own_.folder(), id);
    const std::scoped_lock one_at_a_time(changing_);
    if (!listed(id) && all_listed().size() >= settings_.grpc.crawls)
      throw std::length_error("the server has its " + show_counted(settings_.grpc.crawls, "crawl") +
                              ". Delete one, or raise --grpc-crawls and the limit on open files");
    crawl = start(id);
    if (own_.cluster() != nullptr) own_.cluster()->registry().list_client_crawl(id, true);
  }
  return {crawl, crawl->calls.get()};
}

std::vector<Ack> ClientCrawls::put(const std::string& id, std::vector<ClientUrl> urls) {
  std::vector<Ack> refusals(urls.size(), Ack::failed);
  try {
    if (control_.disk_is_low()) throw std::runtime_error("the disk is nearly full");
    if (own_.frontier().waits_for_store()) throw std::runtime_error("Redis is not accepting writes");
    std::vector<Ack> acks = open(id)->put(std::move(urls));
    // Another server may have deleted the crawl since this one last looked.
    if (own_.cluster() != nullptr) own_.cluster()->registry().list_client_crawl(id, true);
    return acks;
  } catch (const std::exception& error) {
    if (dynamic_cast<const std::invalid_argument*>(&error) != nullptr)
      std::ranges::fill(refusals, Ack::skipped);
    warn_now_and_then("Refused a gRPC client's URLs: " + std::string(error.what()) + '.');
    return refusals;
  }
}

void ClientCrawls::warn_now_and_then(const std::string& message) {
  const Time now = own_.frontier().now();
  if (now < next_warning_.load()) return;
  next_warning_ = now + 10s;
  console_.warn(message);
}

std::uint64_t ClientCrawls::remove(const std::string& id, bool local) {
  if (own_.cluster() == nullptr) return remove_folder(id);
  if (local) throw std::invalid_argument("a cluster's crawl can only be deleted as a whole");
  const std::shared_ptr<ClientCrawl> crawl = find(id);
  if (!crawl) return 0;
  const std::uint64_t deleted = crawl->delete_queue("");
  // A client that puts more from now on lists it again. One that has just done so may have left URLs.
  own_.cluster()->registry().list_client_crawl(id, false);
  if (crawl->counts("", false).queues > 0) own_.cluster()->registry().list_client_crawl(id, true);
  follow_cluster();
  return deleted;
}

std::uint64_t ClientCrawls::remove_folder(const std::string& id) {
  const std::scoped_lock one_at_a_time(changing_);
  std::unique_lock lock(mutex_);
  auto entry = listed_.extract(id);
  lock.unlock();
  if (!entry) return 0;
  for (const Time deadline = own_.frontier().now() + 10s; entry.mapped().use_count() > 1;
       std::this_thread::sleep_for(2ms)) {
    if (own_.frontier().now() < deadline) continue;
    lock.lock();
    listed_.insert(std::move(entry));
    throw StoreUnavailable("another call is still reading the crawl. Try again later");
  }
  const QueueCounts counts = entry.mapped()->calls->counts("", true);
  entry.mapped()->close();
  entry = {};
  // In one step, so that a crash leaves the crawl whole or gone.
  const std::filesystem::path deleted = own_.folder().client_crawls() / ".deleted";
  std::filesystem::remove_all(deleted);
  std::filesystem::rename(client_crawl_folder(own_.folder(), id).path, deleted);
  sync_folder(own_.folder().client_crawls());
  std::filesystem::remove_all(deleted);
  return counts.unfinished + counts.completed;
}

void ClientCrawls::set_active(bool active, bool local) {
  using Change = calls::NodeState::Change;
  own_.dispatcher().on_each(calls::NodeState{active ? Change::resume : Change::pause},
                            local ? Dispatcher::Reach::local : Dispatcher::Reach::all);
}

bool ClientCrawls::is_active(bool local) {
  const auto reach = local ? Dispatcher::Reach::local : Dispatcher::Reach::available;
  return own_.dispatcher().on_each(calls::NodeState{}, reach).paused == 0;
}

std::vector<std::string> ClientCrawls::node_addresses() {
  std::vector<std::string> addresses =
      own_.dispatcher().on_each(calls::NodeState{}, Dispatcher::Reach::available).addresses;
  std::erase(addresses, "");
  std::sort(addresses.begin(), addresses.end());
  return addresses;
}

void ClientCrawls::set_log_level(LogLevel level) {
  console_.set_level(level == LogLevel::info      ? spdlog::level::info
                     : level == LogLevel::warning ? spdlog::level::warn
                                                  : spdlog::level::err);
}

}  // namespace seine
