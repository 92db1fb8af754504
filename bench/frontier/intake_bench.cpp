// Durable intake, beside the usual frontier on Redis: SADD, then ZADD for the new URLs.
//
//   intake_bench OFFERS FOLDER
//
// One client offers each side the same URLs, on 10,000 hosts, in batches of 1,000. seine's time ends when
// all is synced. Redis has its append-only file on, with the default of one sync a second, and is reached
// through a Unix socket with a pipeline for each batch. It gets no work for canonical forms or host queues.
#include <hiredis/hiredis.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <memory>
#include <thread>

#include "bench/frontier/workload.hpp"
#include "frontier/runtime/runtime.hpp"
#include "storage/rocks_store.hpp"

namespace {

using namespace seine;
using namespace seine::bench;
using Batches = std::vector<std::span<const std::string_view>>;

constexpr std::size_t batch_size = 1000;
constexpr std::uint64_t hosts = 10'000;
constexpr int rounds = 3;

struct Result {
  double seconds = 0;
  std::uint64_t accepted = 0;
};

class Redis {
 public:
  explicit Redis(const std::filesystem::path& folder) {
    const std::string socket = folder / "socket";
    std::vector<std::string> words = {
        "redis-server", "--port", "0", "--unixsocket", socket, "--dir", folder, "--appendonly",
        "yes",          "--save", "",  "--logfile",    "log"};
    std::vector<char*> arguments(words.size() + 1);
    std::transform(words.begin(), words.end(), arguments.begin(), [](std::string& w) { return w.data(); });
    if (posix_spawnp(&process_, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0) {
      throw std::runtime_error("cannot start redis-server");
    }
    for (int tries = 0; tries < 500 && (!context_ || context_->err != 0); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      context_.reset(redisConnectUnix(socket.c_str()));
    }
  }
  Redis(const Redis&) = delete;
  Redis& operator=(const Redis&) = delete;
  ~Redis() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  template <class... Words>
  void send(Words... words) {
    std::array<const char*, sizeof...(words)> starts = {std::string_view(words).data()...};
    const std::array<std::size_t, sizeof...(words)> lengths = {std::string_view(words).size()...};
    redisAppendCommandArgv(context_.get(), sizeof...(words), starts.data(), lengths.data());
  }
  std::uint64_t receive() {
    void* received = nullptr;
    if (redisGetReply(context_.get(), &received) != REDIS_OK) throw std::runtime_error(context_->errstr);
    const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(received),
                                                             freeReplyObject);
    if (reply->type != REDIS_REPLY_INTEGER) throw std::runtime_error("Redis gave no number");
    return reply->integer;
  }

 private:
  pid_t process_ = 0;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_{nullptr, redisFree};
};

Result offer_to_redis(const Batches& batches, const Scratch& scratch) {
  Redis redis(scratch.path);
  Result result;
  result.seconds = seconds_for([&] {
    for (const auto batch : batches) {
      for (const std::string_view url : batch) redis.send("SADD", "seen", url);
      std::vector<std::string_view> fresh;
      for (const std::string_view url : batch) {
        if (redis.receive() == 1) fresh.push_back(url);
      }
      std::uint64_t place = result.accepted;
      for (const std::string_view url : fresh) redis.send("ZADD", "queue", std::to_string(place++), url);
      for (std::size_t i = 0; i < fresh.size(); ++i) result.accepted += redis.receive();
    }
  });
  return result;
}

Result offer_to_seine(const Batches& batches, const Scratch& scratch) {
  const auto store = open_rocks_store(scratch.path / "state");
  const SystemClock clock;
  Runtime frontier(*store, clock, {}, nullptr);
  const double seconds = seconds_for([&] {
    for (const auto batch : batches) frontier.offer(batch, SeedSource::list);
    frontier.sync();
  });
  return {seconds, read_manifest(*store).value().stats.urls.queued};
}

void compare(std::size_t offers, std::size_t copies, const std::filesystem::path& folder) {
  const Urls make_url;
  std::mt19937_64 random(1);
  std::vector<std::string> urls;
  while (urls.size() < offers) urls.insert(urls.end(), copies, make_url(random() % hosts, urls.size()));
  std::shuffle(urls.begin(), urls.end(), random);
  // Both sides read them in order, as from a socket.
  const std::vector<std::string> in_order(urls.begin(), urls.end());
  const std::vector<std::string_view> views(in_order.begin(), in_order.end());
  Batches batches;
  for (std::size_t at = 0; at < views.size(); at += batch_size) {
    batches.emplace_back(&views[at], std::min(batch_size, views.size() - at));
  }

  for (int round = 0; round < rounds; ++round) {
    const Result ours = offer_to_seine(batches, Scratch(folder));
    const Result theirs = offer_to_redis(batches, Scratch(folder));
    const auto count = static_cast<double>(urls.size());
    std::printf(
        "%3zu%% new  seine %8.0f offers/s (%lu queued)  Redis %8.0f offers/s (%lu queued)  %.2f times\n",
        100 / copies, count / ours.seconds, ours.accepted, count / theirs.seconds, theirs.accepted,
        theirs.seconds / ours.seconds);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: intake_bench OFFERS FOLDER");
  for (const std::size_t copies : {1, 2, 10}) compare(std::stoull(argv[1]), copies, argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
