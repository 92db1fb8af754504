// The crawls of a server's URLFrontier clients. Each has a runtime and a dashboard of its own, and in a
// cluster its own partitions in Redis. Any thread may call any method.
#pragma once

#include <map>

#include "app/crawl/open_crawl.hpp"
#include "server/dashboard/dashboard.hpp"
#include "server/grpc/crawl_directory.hpp"

namespace seine {

class ClientCrawls final : public CrawlDirectory {
 public:
  // Opens those that exist. It borrows all but the hooks. `own` is the server's own crawl.
  ClientCrawls(OpenCrawl& own, const CrawlSettings&, RunControl&, NodeHooks, Console&);
  ~ClientCrawls() override;

  // Call it several times a second. It throws what has stopped any crawl, and learns of those that other
  // servers have begun or deleted. Returns whether any has an unfinished URL.
  bool watch();
  // As Runtime's. Call the second once no call is under way any more.
  void expect_close();
  void close();
  OtherCrawls views() const;

  std::vector<std::string> ids() override;
  std::shared_ptr<ClientCrawl> find(const std::string& id) override;
  std::shared_ptr<ClientCrawl> open(const std::string& id) override;
  std::vector<Ack> put(const std::string& id, std::vector<ClientUrl>) override;
  std::uint64_t remove(const std::string& id, bool local) override;
  void set_active(bool active, bool local) override;
  bool is_active(bool local) override;
  std::vector<std::string> node_addresses() override;
  void set_log_level(LogLevel) override;

 private:
  struct Crawl;
  using Crawls = std::map<std::string, std::shared_ptr<Crawl>>;

  std::shared_ptr<Crawl> listed(const std::string& id) const;
  Crawls all_listed() const;
  std::shared_ptr<Crawl> start(const std::string& id);
  void follow_cluster();
  void close_unlisted();
  std::uint64_t remove_folder(const std::string& id);
  void warn_now_and_then(const std::string&);

  OpenCrawl& own_;
  const CrawlSettings& settings_;
  RunControl& control_;
  const NodeHooks hooks_;
  Console& console_;
  Time next_look_;  // at the cluster's list; only `watch` uses it
  std::atomic<Time> next_warning_{};

  std::mutex changing_;  // held while a crawl is opened or deleted, and taken before `mutex_`
  Crawls unlisted_;      // deleted in a cluster, but perhaps still in use by a call

  mutable std::mutex mutex_;  // guards this block
  Crawls listed_;
};

}  // namespace seine
