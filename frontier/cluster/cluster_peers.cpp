#include "frontier/cluster/cluster_peers.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr auto redis_patience = 1s;
constexpr const char* seconds_blocked = "0.5";
constexpr Duration longest_call = 30s;
constexpr Duration silence_after_no_answer = 1s;
constexpr std::size_t most_calls_answered = 64;  // at a time

struct PeerRequest {
  std::string reply_key;  // empty: it only wakes the listener
  std::string body;

  void fields(auto& io) { io(reply_key, body); }
};

}  // namespace

std::vector<std::string> ClusterPeers::nodes() const {
  std::vector<std::string> ids = {""};
  for (const NodeRecord& member : heartbeat_.members().nodes) {
    if (member.id != node_.id) ids.push_back(member.id);
  }
  return ids;
}

std::optional<std::string> ClusterPeers::owner_of(std::uint32_t partition) const {
  std::string owner = assignor_.owner_of(partition);
  return owner.empty() || owner == node_.id ? std::nullopt : std::optional(std::move(owner));
}

Duration ClusterPeers::patience() const {
  return node_.outage.has_given_up() ? 0s : node_.options.lease + 20s;
}

bool ClusterPeers::is_member(const std::string& node) const {
  return std::ranges::count(heartbeat_.members().nodes, node, &NodeRecord::id) > 0;
}

void ClusterPeers::push(const std::string& key, std::string value) {
  static const RedisScript script(
      "redis.call('RPUSH', KEYS[1], ARGV[1]) return redis.call('EXPIRE', KEYS[1], 60)");
  node_.crawl.client().run({&script, {key}, {std::move(value)}}, wait_at_most(redis_patience));
}

std::optional<std::string> ClusterPeers::pop(const std::string& key) {
  RedisReply reply = node_.crawl.client().run({nullptr, {key}, {"BLPOP", key, seconds_blocked}},
                                              wait_at_most(redis_patience));
  return reply.items.empty() ? std::nullopt : std::optional(std::move(reply.items.at(1).text));
}

// True if the node had not taken it yet.
bool ClusterPeers::withdraw(const std::string& node, const std::string& message) {
  const std::string key = requests_key(node);
  return node_.crawl.client()
             .run({nullptr, {key}, {"LREM", key, "0", message}}, wait_at_most(redis_patience))
             .number > 0;
}

std::optional<std::string> ClusterPeers::ask(const std::string& node, const std::string& request) {
  const Time start = node_.clock.now();
  std::unique_lock lock(mutex_);
  std::erase_if(silent_until_, [&](const auto& entry) { return entry.second <= start; });
  if (silent_until_.contains(node)) return {};
  lock.unlock();
  try {
    const std::string reply_key =
        node_.crawl.keys().shared("reply:" + node_.id + ':' + std::to_string(++requests_));
    const std::string message = encode(PeerRequest{reply_key, request});
    push(requests_key(node), message);
    for (bool is_taken = false; node_.clock.now() < start + longest_call && !node_.outage.has_given_up();
         is_taken = true) {
      // An empty reply says that the node could not run it.
      if (auto reply = pop(reply_key)) return reply->empty() ? std::nullopt : std::move(reply);
      if (is_taken ? !is_member(node) : withdraw(node, message)) break;
    }
  } catch (const StoreUnavailable&) {
    // The caller tries again for as long as it is patient.
  }
  lock.lock();
  silent_until_[node] = node_.clock.now() + silence_after_no_answer;
  return {};
}

void ClusterPeers::answer_with(const Answer& answer) {
  stop_answering();
  if (!answer) return;
  answering_ = true;
  listener_ = std::thread([this, answer] { listen(answer); });
}

// A failure that matters ends the node through its other threads, which meet it too.
void ClusterPeers::listen(const Answer& answer) {
  const auto reply_to = [&](const PeerRequest& request) {
    std::string reply;
    try {
      reply = answer(request.body);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
    push(request.reply_key, std::move(reply));
  };
  std::list<std::future<void>> running;
  while (answering_) {
    running.remove_if(
        [](const std::future<void>& call) { return call.wait_for(0s) == std::future_status::ready; });
    if (running.size() == most_calls_answered) running.pop_front();
    try {
      auto request = decode<PeerRequest>(pop(requests_key(node_.id)).value_or(""));
      if (!request.reply_key.empty())
        running.push_back(std::async(std::launch::async, reply_to, std::move(request)));
    } catch (const std::exception&) {
      std::this_thread::sleep_for(100ms);
    }
  }
}

void ClusterPeers::stop_answering() noexcept {
  if (!answering_.exchange(false)) return;
  try {
    // An empty request ends the listener's wait at once. It stays behind if the listener has just stopped.
    const std::string key = requests_key(node_.id);
    if (!node_.outage.on()) push(key, "");
    listener_.join();
    if (!node_.outage.on()) node_.crawl.client().run({nullptr, {key}, {"DEL", key}}, wait_at_most(0s));
  } catch (const std::exception&) {
    if (listener_.joinable()) listener_.join();
  }
}

void ClusterPeers::expect_links() {
  seeds_.note_offer();
  heartbeat_.announce();
  heartbeat_.catch_up_on_scope();
}

}  // namespace seine
