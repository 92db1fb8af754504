// One crawl of URLFrontier's interface, whose clients choose the queues. Its methods are virtual so that the
// gRPC module, which is loaded at run time, needs none of the program's symbols.
//
// Any thread may call it. A change is durable when it returns. In a cluster each method may throw
// StoreUnavailable, and `local` keeps it to the partitions of this node.
#pragma once

#include "frontier/scheduler/client_queues.hpp"

namespace seine {

class Dispatcher;

struct UrlSelection {
  std::string key;   // empty for all queues
  std::string part;  // that the URL has to contain
  bool ignores_case = false;
  bool local = false;
  std::function<bool()> is_cancelled = [] { return false; };  // is asked now and then
};

class ClientCrawl {
 public:
  // Borrows the dispatcher.
  static std::unique_ptr<ClientCrawl> on(Dispatcher&);
  virtual ~ClientCrawl() = default;

  // In their order, as far as they share a queue. Returns their acks.
  virtual std::vector<Ack> put(std::vector<ClientUrl>) = 0;
  virtual void lease(ClientLeases&) = 0;

  // With an empty key, it is the delay of all queues that have none of their own.
  virtual void set_delay(const std::string& key, Duration) = 0;
  virtual void block_until(const std::string& key, Time) = 0;
  virtual void set_limit(const std::string& key, std::uint64_t) = 0;

  // With an empty key, of all queues.
  virtual QueueCounts counts(const std::string& key, bool local) = 0;
  virtual std::optional<ClientUrl> find(const ClientUrl&) = 0;
  // These two go on while `visit` returns true. Their order is arbitrary, and stays the same.
  virtual void list_queues(bool also_inactive, bool local, const std::function<bool(std::string)>& visit) = 0;
  virtual void list_urls(const UrlSelection&, const std::function<bool(ClientUrl)>& visit) = 0;

  // These return how many URLs they have deleted. An empty key stands for all queues.
  virtual std::uint64_t delete_queue(const std::string& key) = 0;
  virtual std::uint64_t purge(const std::string& key, Duration age) = 0;
};

}  // namespace seine
