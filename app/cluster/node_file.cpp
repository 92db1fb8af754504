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
  std::int64_t version = 0;
  try {
    const json::object object = json::parse(file).as_object();
    version = object.at("version").as_int64();
    const auto text = [&](const char* key) { return std::string(object.at(key).as_string()); };
    if (version <= node_file_version)
      return NodeFile{text("redis"), text("name"), std::stoull(text("seed")),
                      object.at("archive").to_number<std::uint32_t>()};
  } catch (const std::exception&) {
    throw std::runtime_error(printable(path_in(folder).string()) + " is damaged");
  }
  throw std::runtime_error(printable(path_in(folder).string()) + " has format " + std::to_string(version) +
                           ": use a newer release");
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
    throw UsageError("this folder belongs to the crawl " + printable(earlier->name) +
                     ": give that --name, or a new --dir");
  // hiredis writes to sockets that the server may have closed.
  std::signal(SIGPIPE, SIG_IGN);

  const std::string advice =
      "This folder was part of one, which was deleted or lost. To start over, give a new --dir";
  try {
    auto crawl = std::make_unique<ClusterReader>(std::move(address), name, earlier ? std::nullopt : proposed);
    if (earlier && earlier->seed != crawl->record().seed) {
      throw UsageError("this folder was part of an earlier crawl named " + name +
                       ", and Redis has another now. Give a new --dir");
    }
    return crawl;
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what() + (earlier ? ". " + advice : ". Give its first node a seed"));
  }
}

}  // namespace seine
