#pragma once

#include <chrono>

#include "server/resp/filter_store.hpp"
#include "server/resp/replies.hpp"
#include "server/resp/request_parser.hpp"

namespace seine::resp {

struct Command;
class Session;

// What all sessions share.
struct Service {
  FilterStore& store;
  const std::string token;  // empty if there is none
  const ServerLimits limits;
  std::uint16_t port = 0;
  const std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  std::vector<const Session*> sessions;
  std::uint64_t sessions_ever = 0;
  std::uint64_t commands_run = 0;
};

// One client's side of the conversation, without its socket.
class Session {
 public:
  Session(Service&, std::string address);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { std::erase(service.sessions, this); }

  // Needs the store's lock. False if the request must wait for a frozen filter: then nothing was done.
  [[nodiscard]] bool run(Arguments request);
  const RequestLimits& limits() const {
    return authenticated ? service.limits.request : unauthenticated_limits;
  }
  // Of the open transaction.
  std::size_t memory() const { return transaction_ ? transaction_->memory() : 0; }

  // The rest is for the commands.
  void begin_transaction();
  void run_transaction();
  void discard_transaction();
  void reset();
  // A line of CLIENT LIST.
  std::string description() const;

  FilterStore& store() const { return service.store; }
  // The filter of that name in the selected database, or null.
  NamedFilter* find(std::string_view key) const { return store().find(database, key); }

  Service& service;
  const std::uint64_t id;
  Replies replies;
  bool authenticated;
  bool ended = false;  // no further request is read
  std::uint32_t database = 0;
  std::string name;
  std::string library_name;
  std::string library_version;

 private:
  struct Transaction {
    struct Step {
      const Command* command;
      std::size_t arguments;
    };
    std::vector<Step> steps;
    std::string bytes;                 // of all arguments
    std::vector<std::uint32_t> sizes;  // of each
    bool aborted = false;
    bool changes_cuckoo = false;

    std::size_t memory() const { return steps.size() * sizeof(Step) + bytes.size() + 4 * sizes.size(); }
  };

  const Command& admit(Arguments) const;
  void enqueue(Transaction&, const Command&, Arguments);
  bool must_wait(const Command&, Arguments) const;
  void perform(const Command&, Arguments);

  const std::string address_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::unique_ptr<Transaction> transaction_;
};

}  // namespace seine::resp
