#include "server/resp/client_buffers.hpp"

#include <cstring>
#include <utility>

namespace seine::resp {
namespace {

constexpr std::size_t default_capacity = 128 << 10;
constexpr std::size_t least_read = 16 << 10;
constexpr std::chrono::milliseconds longest_turn{5};

}  // namespace

std::span<char> ClientBuffers::input_space() {
  const std::size_t held = end_ - begin_;
  if (capacity_ - end_ < least_read || (held < default_capacity / 2 && begin_ > 0))
    move_input(std::max(
        {default_capacity, held + least_read, std::min(2 * held, session_.limits().bytes + 2 * least_read)}));
  return {input_.get() + end_, std::min(capacity_ - end_, default_capacity)};
}

std::size_t ClientBuffers::memory() const {
  return capacity_ - std::min(capacity_, default_capacity) + parser_.memory() + session_.memory() + unsent_ +
         sent_;
}

void ClientBuffers::move_input(std::size_t capacity) {
  const std::unique_ptr<char[]> old =
      capacity == capacity_ ? nullptr
                            : std::exchange(input_, std::make_unique_for_overwrite<char[]>(capacity));
  if (end_ > begin_) std::memmove(input_.get(), (old ? old : input_).get() + begin_, end_ - begin_);
  capacity_ = capacity;
  end_ -= std::exchange(begin_, 0);
}

void ClientBuffers::run_requests(Writer writer) {
  FilterStore& store = session_.store();
  auto lock = store.lock();
  try {
    hold_ = run_while_possible();
  } catch (const ProtocolError& error) {
    session_.replies.error(std::string("ERR Protocol error: ") + error.what());
    end();
  }
  const Batch batch = store.seal(writer);
  lock.unlock();
  if (writer == Writer::caller) store.wait_for(batch);

  if (session_.replies.bytes.empty()) return;
  unsent_ += session_.replies.bytes.size();
  pending_.push_back({batch, std::exchange(session_.replies.bytes, {})});
}

ClientBuffers::Hold ClientBuffers::run_while_possible() {
  const auto end_of_turn = std::chrono::steady_clock::now() + longest_turn;
  for (std::size_t count = 1; !session_.ended; ++count) {
    if (unsent_ + session_.replies.bytes.size() >= session_.service.limits.unsent_bytes) return Hold::unsent;
    if (count % 32 == 0 && std::chrono::steady_clock::now() > end_of_turn) return Hold::turn;
    const std::size_t length = parser_.parse({input_.get() + begin_, end_ - begin_}, session_.limits());
    if (length == 0) break;
    if (!session_.run(parser_.arguments())) return Hold::frozen;
    begin_ += length;
  }
  return Hold::none;
}

void ClientBuffers::release(Batch durable) {
  for (; !pending_.empty() && pending_.front().batch <= durable; pending_.pop_front()) {
    if (released_.empty()) {
      released_ = std::move(pending_.front().bytes);
    } else {
      released_ += pending_.front().bytes;
    }
  }
}

std::string_view ClientBuffers::output() {
  if (leaving_.empty()) leaving_.swap(released_);
  return std::string_view(leaving_).substr(sent_);
}

void ClientBuffers::sent(std::size_t bytes) {
  unsent_ -= bytes;
  sent_ += bytes;
  if (sent_ < leaving_.size()) return;
  std::string().swap(leaving_);
  sent_ = 0;
}

}  // namespace seine::resp
