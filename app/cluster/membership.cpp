#include "app/cluster/membership.hpp"

#include <unistd.h>

#include <fstream>

#include "app/cluster/shared_settings.hpp"
#include "app/exit.hpp"
#include "base/failure_latch.hpp"
#include "base/quantities.hpp"
#include "base/random.hpp"
#include "frontier/cluster/node.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

std::string node_name(const CrawlFolder& folder) {
  return printable(machine_name() + ':' + std::filesystem::canonical(folder.path).string());
}

// A node's logs and archive, which all its partitions share. No commit in Redis covers them all, so the mark
// is kept beside them, and they are ahead of the commits: a page whose commit is lost is logged again.
// Safe from any thread.
class NodeJournal final : public Journal {
 public:
  NodeJournal(const CrawlFolder& folder, CrawlFiles& files)
      : mark_file_(folder.state() / "mark"), files_(files) {
    std::string mark;
    std::getline(std::ifstream(mark_file_), mark);
    files_.open(mark);
    write({});
  }

  void open(std::string_view) override {}
  std::string sync(const JournalEntries& entries) override {
    const std::scoped_lock lock(mutex_);
    failure_.rethrow();
    if (!entries.reports.empty() || !entries.skips.empty()) failure_.guard([&] { write(entries); });
    return {};
  }

 private:
  void write(const JournalEntries& entries) { replace_file(mark_file_, files_.sync(entries) + '\n'); }

  const std::filesystem::path mark_file_;
  CrawlFiles& files_;
  std::mutex mutex_;
  FailureLatch failure_;
};

}  // namespace

std::string machine_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Membership::Membership(CrawlFolder folder, const CrawlSettings& settings, Console& console)
    : folder_(std::move(folder)), lease_(settings.cluster.lease) {
  const ClusterSettings& cluster = settings.cluster;
  if (has_rocks_store(folder_.state())) {
    throw UsageError(printable(folder_.path.string()) +
                     " holds a single-machine crawl, which cannot join a cluster. Use a new --dir");
  }
  const std::optional<NodeFile> earlier = NodeFile::read(folder_);
  const CrawlRecord proposed{
      .seed = random_word(), .partitions = cluster.partitions, .settings = shared_settings(settings)};
  const bool may_begin = !settings.urls.empty() || !settings.seed_lists.empty() || settings.stay ||
                         settings.command == Command::serve;
  crawl_ = reach_crawl(cluster.redis.value(), cluster.name, earlier,
                       may_begin ? std::optional(proposed) : std::nullopt);
  if (const std::string lines = differences(crawl_->record().settings, proposed.settings); !lines.empty())
    throw UsageError("this node's settings differ from those of the crawl " + cluster.name + ':' + lines);
  if (!crawl_->client().has_append_only_file() && !settings.frontier.client_queues)
    console.warn("Redis has appendonly off, so a restart would lose every write since its last snapshot.");

  std::filesystem::create_directories(folder_.state());
  lock_.emplace(folder_.state());
  file_ = {crawl_->client().address().url(), cluster.name, crawl_->record().seed,
           earlier ? earlier->archive : static_cast<std::uint32_t>(random_word()) | 1};
  file_.write(folder_);
  // A wait that one node stores has to mean the same on the next.
  clock_.emplace(crawl_->registry().members().now);
}

Membership::~Membership() = default;

std::unique_ptr<Node> Membership::start_node(FrontierOptions frontier, CrawlFiles& files) {
  NodeOptions options{std::move(frontier), lease_, node_name(folder_), folder_.state() / "filters"};
  journal_ = std::make_unique<NodeJournal>(folder_, files);
  return std::make_unique<Node>(*crawl_, clock_.value(), std::move(options), *journal_);
}

}  // namespace seine
