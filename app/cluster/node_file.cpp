#include "app/cluster/node_file.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <csignal>
#include <cstdlib>
#include <fstream>

#include "app/exit.hpp"
#include "base/quantities.hpp"
#include "frontier/cluster/cluster_reader.hpp"

namespace seine {
namespace {

namespace json = boost::json;

constexpr std::int64_t node_file_version = 1;

std::filesystem::path path_in(const CrawlFolder& folder) { return folder.state() / "cluster.json"; }

}  // namespace

std::optional<NodeFile> NodeFile::read(const CrawlFolder& folder) {
  std::ifstream file(path_in(folder));
  if (!file) return {};
  try {
    const json::object object = json::parse(file).as_object();
    const auto text = [&](const char* key) { return std::string(object.at(key).as_string()); };
    if (object.at("version").as_int64() <= node_file_version)
      return NodeFile{text("redis"), text("name"), std::stoull(text("seed")),
                      object.at("archive").to_number<std::uint32_t>()};
  } catch (const std::exception&) {
    throw std::runtime_error(printable(path_in(folder).string()) + " is damaged");
  }
  throw std::runtime_error(printable(path_in(folder).string()) +
                           " needs a newer release of seine. Please upgrade.");
}

void NodeFile::write(const CrawlFolder& folder) const {
  // The seed is text, since a JSON number of that size does not survive every editor.
  const json::object object{{"version", node_file_version},
                            {"redis", redis},
                            {"name", name},
                            {"seed", std::to_string(seed)},
                            {"archive", archive}};
  replace_file(path_in(folder), json::serialize(object) + '\n');
}

std::unique_ptr<ClusterReader> reach_crawl(RedisAddress address, const std::string& name,
                                           const std::optional<NodeFile>& earlier,
                                           const std::optional<CrawlRecord>& proposed) {
  if (const char* password = std::getenv("SEINE_CLUSTER_PASSWORD");
      password != nullptr && address.password.empty())
    address.password = password;
  if (earlier && earlier->name != name)
    throw UsageError("this directory belongs to the crawl " + printable(earlier->name) +
                     ". Use that --name, or a new --dir.");
  // hiredis writes to sockets that the server may have closed.
  std::signal(SIGPIPE, SIG_IGN);

  const std::string advice =
      "This directory belongs to a crawl that is no longer in Redis. To start over, use a new --dir.";
  try {
    auto crawl = std::make_unique<ClusterReader>(std::move(address), name, earlier ? std::nullopt : proposed);
    if (earlier && earlier->seed != crawl->record().seed) {
      throw UsageError("this directory belongs to an earlier crawl named " + name +
                       ", not to the one that Redis has now. Use a new --dir.");
    }
    return crawl;
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what() +
                     (earlier ? ". " + advice : ". To start the crawl, give this node a seed."));
  }
}

}  // namespace seine
