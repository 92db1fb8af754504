#include "frontier/service/dispatcher.hpp"

#include <future>
#include <numeric>
#include <thread>

namespace seine {
namespace {

template <class Kind>
concept ForNode = requires(Kind call, const CallContext& context) {
  call.run(context);
};

bool is_for_nodes(const Call& call) {
  return std::visit([]<class Kind>(const Kind&) { return ForNode<Kind>; }, call);
}

bool makes_changes(const Call& call) {
  return std::visit(
      []<class Kind>(const Kind&) {
        return requires { Kind::changes; };
      },
      call);
}

bool is_done(const Call& call) {
  return std::visit(
      [](const auto& kind) {
        if constexpr (requires { kind.is_done(); }) return kind.is_done();
        return false;
      },
      call);
}

// `partition` is null for a call that is for the whole node.
void run(Call& call, const CallContext& context, Partition* partition) {
  std::visit(
      [&]<class Kind>(Kind& kind) {
        if constexpr (ForNode<Kind>) {
          kind.run(context);
        } else {
          kind.run(context, *partition);
        }
      },
      call);
}

struct SentJob {
  std::uint32_t kind = 0;
  std::string call;
  std::vector<std::uint32_t> partitions;

  void fields(auto& io) { io(kind, call, partitions); }
};

template <std::size_t index = 0>
Call decode_call(const SentJob& sent) {
  if constexpr (index == std::variant_size_v<Call>) {
    throw std::runtime_error("another node has sent a call of a later release");
  } else {
    if (sent.kind != index) return decode_call<index + 1>(sent);
    return decode<std::variant_alternative_t<index, Call>>(sent.call);
  }
}

}  // namespace

Dispatcher::Dispatcher(Runtime& runtime, NodeHooks hooks) : runtime_(runtime), hooks_(std::move(hooks)) {
  peers().answer_with([this](std::string_view request) { return answer(request); });
}

Dispatcher::~Dispatcher() { peers().answer_with({}); }

Call Dispatcher::run_on_each(Call call, Reach reach) {
  Job job{std::move(call)};
  const auto in_turn = [turn = turn_++](auto list) {
    std::rotate(list.begin(), list.begin() + turn % list.size(), list.end());
    return list;
  };
  if (is_for_nodes(job.call)) {
    for (const std::string& node :
         reach == Reach::local ? std::vector{std::string()} : in_turn(peers().nodes())) {
      if (is_done(job.call) || run_at(node, {&job})) continue;
      if (reach == Reach::all) throw StoreUnavailable("a node of the cluster is not responding");
    }
    return std::move(job.call);
  }
  job.partitions.resize(peers().partitions());
  std::iota(job.partitions.begin(), job.partitions.end(), 0);
  job.partitions = in_turn(job.partitions);
  return run_in_turn(std::move(job), reach);
}

Call Dispatcher::run_in_turn(Job job, Reach reach) {
  for (const Time start = runtime_.now();; wait_for_owners(start)) {
    // In the order of their first partitions, so that the nodes take turns too.
    std::vector<std::optional<std::string>> owners;
    for (const std::uint32_t partition : job.partitions) {
      if (const auto owner = owner_of(partition); std::ranges::count(owners, owner) == 0)
        owners.push_back(owner);
    }
    for (const std::optional<std::string>& owner : owners) {
      if (owner && !is_done(job.call) && (owner->empty() || reach != Reach::local)) run_at(*owner, {&job});
    }
    if (job.partitions.empty() || is_done(job.call) || reach != Reach::all) return std::move(job.call);
  }
}

void Dispatcher::run_together(std::vector<Job>& jobs) {
  for (const Time start = runtime_.now();; wait_for_owners(start)) {
    std::map<std::string, Jobs> by_owner;
    for (Job& job : jobs) {
      if (job.partitions.empty()) continue;
      if (const auto owner = owner_of(job.partitions.front())) by_owner[*owner].push_back(&job);
    }
    std::vector<std::future<bool>> asked;
    for (const auto& entry : by_owner) {
      if (!entry.first.empty())
        asked.push_back(std::async(std::launch::async, [&] { return run_at(entry.first, entry.second); }));
    }
    if (by_owner.contains("")) run_here(by_owner[""]);
    for (std::future<bool>& reply : asked) reply.get();
    if (std::ranges::all_of(jobs, [](const Job& job) { return job.partitions.empty(); })) return;
  }
}

std::optional<std::string> Dispatcher::owner_of(std::uint32_t partition) const {
  return runtime_.partitions().find(partition) ? "" : peers().owner_of(partition);
}

void Dispatcher::wait_for_owners(Time since) const {
  runtime_.tasks().rethrow_failure();
  if (runtime_.now() - since >= peers().patience())
    throw StoreUnavailable("a part of the crawl has no running node, or Redis is not responding");
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

bool Dispatcher::run_at(const std::string& node, const Jobs& jobs) {
  if (node.empty()) {
    run_here(jobs);
    return true;
  }
  const std::optional<std::string> reply = peers().ask(node, encode_jobs(jobs));
  if (!reply) return false;
  std::vector<Job> answered = decode_jobs(*reply);
  for (std::size_t i = 0; i < jobs.size(); ++i) *jobs[i] = std::move(answered.at(i));
  return true;
}

// A partition may be handed over at any moment. A change then counts only if a commit of this node holds it.
void Dispatcher::run_here(const Jobs& jobs) {
  struct Change {
    Job* job;
    std::uint32_t partition;
    std::shared_ptr<OwnedPartition> owned;
    std::uint64_t commit = 0;
  };
  const auto brings_links = [](const Job* job) {
    return std::holds_alternative<calls::Offer>(job->call) ||
           std::holds_alternative<calls::Complete>(job->call);
  };
  if (std::ranges::any_of(jobs, brings_links)) peers().expect_links();
  const CallContext context{runtime_, hooks_};
  std::vector<Change> changes;
  for (Job* job : jobs) {
    if (is_for_nodes(job->call)) run(job->call, context, nullptr);
    for (const std::uint32_t number : std::exchange(job->partitions, {})) {
      const auto owned = is_done(job->call) ? nullptr : runtime_.partitions().find(number);
      // A lease that is out may still come back while its partition is leaving.
      const bool may_run = owned && owned->holds() &&
                           (!owned->is_leaving() || std::holds_alternative<calls::Complete>(job->call));
      bool has_run = false;
      if (may_run) {
        owned->with_partition([&](Partition& partition) {
          run(job->call, context, &partition);
          if (makes_changes(job->call)) changes.push_back({job, number, owned, partition.next_commit()});
          has_run = true;
        });
      }
      if (!has_run) job->partitions.push_back(number);
    }
  }
  if (changes.empty()) return;
  runtime_.sync();
  for (const Change& change : changes) {
    bool is_durable = false;
    change.owned->with_partition(
        [&](Partition& partition) { is_durable = partition.has_made(change.commit); });
    if (!is_durable) change.job->partitions.push_back(change.partition);
  }
}

std::string Dispatcher::answer(std::string_view request) {
  std::vector<Job> jobs = decode_jobs(request);
  Jobs all;
  for (Job& job : jobs) all.push_back(&job);
  run_here(all);
  return encode_jobs(all);
}

std::string Dispatcher::encode_jobs(const Jobs& jobs) {
  std::string bytes;
  for (const Job* job : jobs) {
    Encoder(bytes).framed(SentJob{static_cast<std::uint32_t>(job->call.index()),
                                  std::visit([](const auto& kind) { return encode(kind); }, job->call),
                                  job->partitions});
  }
  return bytes;
}

std::vector<Dispatcher::Job> Dispatcher::decode_jobs(std::string_view bytes) {
  std::vector<Job> jobs;
  for (Decoder decoder(bytes); decoder.remaining() > 0;) {
    SentJob sent;
    decoder(sent);
    jobs.push_back({decode_call(sent), std::move(sent.partitions)});
  }
  return jobs;
}

void Dispatcher::for_each_batch(std::uint32_t partition, const std::function<bool(const UrlRecord&)>& chosen,
                                const std::function<void(std::vector<Key>)>& flush) const {
  constexpr std::size_t keys_per_call = 5000;
  std::vector<Key> keys;
  peers().store(partition).scan(Table::urls, [&](Key key, std::string_view bytes) {
    if (chosen(decode<UrlRecord>(bytes))) keys.push_back(key);
    if (keys.size() == keys_per_call) flush(std::exchange(keys, {}));
  });
  if (!keys.empty()) flush(std::move(keys));
}

}  // namespace seine
