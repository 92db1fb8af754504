// Runs calls on the partitions that they are for, on this node or on the one that owns them. So any server of
// a cluster answers for all, and one machine is the case in which every call is local.
//
// Any thread may call it. Where a partition has no owner, it waits until another node has taken it over, and
// throws StoreUnavailable if none does.
#pragma once

#include <map>

#include "frontier/service/calls.hpp"

namespace seine {

class Dispatcher {
 public:
  // While it lives, it answers the other nodes' calls.
  explicit Dispatcher(Runtime&, NodeHooks = {});
  Dispatcher(const Dispatcher&) = delete;
  ~Dispatcher();

  Runtime& runtime() const { return runtime_; }
  Peers& peers() const { return runtime_.peers(); }

  enum class Reach : std::uint8_t {
    all,
    available,  // it waits for none
    local,
  };

  // Runs one call on each partition, or each node, in turn. Each such run begins with another.
  template <class Kind>
  Kind on_each(Kind call, Reach reach = Reach::all) {
    return std::get<Kind>(run_on_each(std::move(call), reach));
  }

  template <class Kind>
  Kind on(std::uint32_t partition, Kind call, Reach reach = Reach::all) {
    return std::get<Kind>(run_in_turn({std::move(call), {partition}}, reach));
  }

  // Runs each on its own partition, with all nodes at work at once.
  template <class Kind>
  void on_own(std::map<std::uint32_t, Kind>& calls) {
    std::vector<Job> jobs;
    jobs.reserve(calls.size());
    for (auto& [partition, call] : calls) jobs.push_back({std::move(call), {partition}});
    run_together(jobs);
    auto job = jobs.begin();
    for (auto& [partition, call] : calls) call = std::get<Kind>(std::move(job++->call));
  }

  // Reads what a partition has committed, and hands `flush` the keys of the URLs that are `chosen`, some at a
  // time.
  void for_each_batch(std::uint32_t partition, const std::function<bool(const UrlRecord&)>& chosen,
                      const std::function<void(std::vector<Key>)>& flush) const;

 private:
  struct Job {
    Call call;
    std::vector<std::uint32_t> partitions;  // on which it has not run yet
  };
  using Jobs = std::vector<Job*>;

  Call run_on_each(Call, Reach);
  Call run_in_turn(Job, Reach);
  void run_together(std::vector<Job>&);
  // False if the node has not answered.
  bool run_at(const std::string& node, const Jobs&);
  void run_here(const Jobs&);
  std::string answer(std::string_view request);
  std::optional<std::string> owner_of(std::uint32_t partition) const;
  void wait_for_owners(Time since) const;

  static std::string encode_jobs(const Jobs&);
  static std::vector<Job> decode_jobs(std::string_view);

  Runtime& runtime_;
  const NodeHooks hooks_;
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace seine
