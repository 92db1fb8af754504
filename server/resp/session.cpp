#include "server/resp/session.hpp"

#include "base/quantities.hpp"
#include "server/resp/commands.hpp"

namespace seine::resp {

Session::Session(Service& shared, std::string address)
    : service(shared),
      id(++shared.sessions_ever),
      authenticated(shared.token.empty()),
      address_(std::move(address)) {
  service.sessions.push_back(this);
}

bool Session::run(Arguments request) {
  if (request.empty()) return true;
  try {
    const Command& command = admit(request);
    if (transaction_ && !command.has(Command::never_queued)) {
      enqueue(*transaction_, command, request);
      return true;
    }
    if (must_wait(command, request)) return false;
    perform(command, request);
  } catch (const Refusal& refusal) {
    if (transaction_) *transaction_ = {.aborted = true};
    replies.error(refusal.what());
  }
  return true;
}

const Command& Session::admit(Arguments request) const {
  const Command* command = find_command(request[0]);
  if (command == nullptr) {
    std::string start;
    for (std::size_t i = 1; i < request.size() && start.size() < 128; ++i) start += quoted(request[i]) + ' ';
    throw Refusal("ERR unknown command " + quoted(request[0]) + ", with args beginning with: " + start);
  }
  if (request.size() < command->least || request.size() > command->most) refuse_count(command->name);
  if (!authenticated && !command->has(Command::before_auth)) throw Refusal("NOAUTH Authentication required.");
  return *command;
}

void Session::enqueue(Transaction& transaction, const Command& command, Arguments request) {
  if (!transaction.aborted) {
    transaction.steps.push_back({&command, request.size()});
    transaction.changes_cuckoo |= command.has(Command::changes_cuckoo);
    for (const std::string_view argument : request) {
      transaction.bytes += argument;
      transaction.sizes.push_back(argument.size());
    }
    if (transaction.memory() > limits().bytes)
      throw Refusal("ERR a transaction can have at most " + show_bytes(limits().bytes));
  }
  replies.status("QUEUED");
}

bool Session::must_wait(const Command& command, Arguments request) const {
  if (!store().is_any_frozen()) return false;
  if (command.has(Command::changes_cuckoo)) return store().is_frozen(find(request[1]));
  return transaction_ && transaction_->changes_cuckoo && command.name == "exec";
}

void Session::perform(const Command& command, Arguments request) {
  ++service.commands_run;
  try {
    command.run(*this, request);
  } catch (const Refusal& refusal) {
    replies.error(refusal.what());
  }
}

void Session::begin_transaction() {
  if (transaction_) throw Refusal("ERR MULTI calls can not be nested");
  transaction_ = std::make_unique<Transaction>();
  replies.ok();
}

void Session::run_transaction() {
  const std::unique_ptr<Transaction> transaction = std::move(transaction_);
  if (!transaction) throw Refusal("ERR EXEC without MULTI");
  if (transaction->aborted) throw Refusal("EXECABORT Transaction discarded because of previous errors.");

  const std::size_t start = replies.bytes.size();
  replies.array(transaction->steps.size());
  const char* next_byte = transaction->bytes.data();
  auto next_size = transaction->sizes.begin();
  std::vector<std::string_view> request;
  bool too_long = false;
  for (const Transaction::Step& step : transaction->steps) {
    request.clear();
    for (; request.size() < step.arguments; next_byte += *next_size++)
      request.emplace_back(next_byte, *next_size);
    // All its changes are made even when its replies cannot be kept.
    if (!too_long || !step.command->has(Command::lists)) perform(*step.command, request);
    too_long |= replies.bytes.size() - start > service.limits.request.bytes;
    if (too_long) replies.bytes.resize(start);
  }
  if (too_long) {
    throw Refusal("ERR the transaction was run, but its replies are dropped: they can have at most " +
                  show_bytes(service.limits.request.bytes));
  }
}

void Session::discard_transaction() {
  if (!transaction_) throw Refusal("ERR DISCARD without MULTI");
  transaction_.reset();
  replies.ok();
}

void Session::reset() {
  transaction_.reset();
  replies.protocol = 2;
  authenticated = service.token.empty();
  database = 0;
  name.clear();
}

std::string Session::description() const {
  const auto age = (std::chrono::steady_clock::now() - started_) / std::chrono::seconds(1);
  return "id=" + std::to_string(id) + " addr=" + address_ + " name=" + name + " age=" + std::to_string(age) +
         " db=" + std::to_string(database) + " resp=" + std::to_string(replies.protocol) +
         " lib-name=" + library_name + " lib-ver=" + library_version +
         // Clients fail without these, which Redis always gives.
         " idle=0 sub=0 psub=0 multi=-1 qbuf=0 qbuf-free=0 argv-mem=0 obl=0 oll=0 omem=0 tot-mem=0\n";
}

}  // namespace seine::resp
