// What URLFrontier's interface is served from. It is all that the gRPC module knows of the program.
#pragma once

#include "frontier/service/client_crawl.hpp"

namespace seine {

// Any thread may call it. A crawl's id is never empty here.
class CrawlDirectory {
 public:
  enum class LogLevel : std::uint8_t { info, warning, error };

  virtual ~CrawlDirectory() = default;

  virtual std::vector<std::string> ids() = 0;
  // Null if there is none.
  virtual std::shared_ptr<ClientCrawl> find(const std::string& id) = 0;
  // Begins the crawl if there is none. Throws std::invalid_argument for an id that is too long, and
  // std::length_error if there is no room for another.
  virtual std::shared_ptr<ClientCrawl> open(const std::string& id) = 0;
  // The same, and then it puts the URLs. What goes wrong shows in their acks.
  virtual std::vector<Ack> put(const std::string& id, std::vector<ClientUrl>) = 0;
  // Returns how many URLs it had. A cluster refuses `local`, since no server has a lasting share of its own.
  virtual std::uint64_t remove(const std::string& id, bool local) = 0;

  // Without `local`, these are about all servers of a cluster.
  virtual void set_active(bool active, bool local) = 0;
  virtual bool is_active(bool local) = 0;
  virtual std::vector<std::string> node_addresses() = 0;
  virtual void set_log_level(LogLevel) = 0;
};

}  // namespace seine
